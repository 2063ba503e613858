#include "engine/stages/stage.h"

namespace beagle {

std::vector<std::unique_ptr<Stage>> make_stages(Visit& visit, const CampaignOptions& options) {
  std::vector<std::unique_ptr<Stage>> stages;
// Declares the factory too, so that a stage needs no header.
#define BEAGLE_STAGE(factory) \
  StageFactory factory;       \
  stages.push_back((factory)(visit, options))

  BEAGLE_STAGE(trim_stage);
  BEAGLE_STAGE(option_stage);
  BEAGLE_STAGE(checksum_stage);
  BEAGLE_STAGE(input_to_state_stage);
  BEAGLE_STAGE(length_stage);
  BEAGLE_STAGE(text_stage);
  BEAGLE_STAGE(message_stage);
  BEAGLE_STAGE(harness_stage);
  BEAGLE_STAGE(custom_only_stage);
  BEAGLE_STAGE(deterministic_stage);
  BEAGLE_STAGE(custom_stage);
  BEAGLE_STAGE(havoc_stage);
  BEAGLE_STAGE(stall_stage);
  return stages;
}

}  // namespace beagle
