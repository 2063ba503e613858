// Gives the mutators of the user's libraries as many turns as havoc is planned to have.

#include <algorithm>

#include "engine/stages/stage.h"

namespace beagle {
namespace {

constexpr Operation kCustom{"custom", "custom", StageKind::kCustom};

/// It has two places in the order, of which one is `active`: before havoc, or `alone` in place of all that
/// mutates but the harness.
class CustomStage : public Stage {
 public:
  CustomStage(Visit& visit, bool active, bool alone)
      : Stage{visit, "custom", {&kCustom, 1}}, evaluator_{visit.evaluator()}, active_{active}, alone_{alone} {
    if (active) libraries_ = evaluator_.mutators().all();
  }

  void added(const Entry& entry) override {
    Corpus& corpus = visit_.corpus();
    for (const auto& library : libraries_) {
      library->note_entry(corpus.path_of(entry),
                          entry.parent ? std::optional{corpus.path_of(corpus[*entry.parent])} : std::nullopt);
    }
  }

  void prepare(VisitRequest& /*request*/) override {
    const auto accepts = [&](const auto& library) {
      return library->accepts(visit_.corpus().path_of(visit_.entry()));
    };
    if (std::ranges::all_of(libraries_, accepts)) return;
    evaluator_.count_dropped();
    visit_.abandon();
  }

  void run(const VisitPlan& plan) override {
    if (!active_ || !evaluator_.has_custom_mutator()) return;
    visit_.begin(kCustom);
    for (const auto& library : libraries_) {
      if (plan.havoc_runs > 0 && library->mutates() && !visit_.over()) run_library(*library, plan.havoc_runs);
    }
    if (alone_) visit_.abandon();
  }

 private:
  void run_library(CustomMutator& library, std::uint32_t runs) {
    const Entry& entry = visit_.entry();
    for (runs = library.mutant_count(entry.bytes).value_or(runs); runs > 0 && !visit_.over();
         evaluator_.poll()) {
      visit_.begin_batch();
      // A library may be slow and may give nothing, so the turns between two looks at the clock are few.
      for (std::size_t turns = 0; turns < 256 && runs > 0 && visit_.has_room(); ++turns, --runs) {
        const Entry& partner = visit_.corpus()[visit_.select_partner().value_or(entry.id)];
        if (const ByteView mutant = library.mutate(entry.bytes, partner.bytes); !mutant.empty()) {
          visit_.batch().add(mutant);
        } else {
          evaluator_.count_dropped();
        }
      }
      visit_.run(Detail::kNovelty);
    }
  }

  Evaluator& evaluator_;
  const bool active_, alone_;
  std::span<const std::unique_ptr<CustomMutator>> libraries_;
};

}  // namespace

std::unique_ptr<Stage> custom_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<CustomStage>(visit, !options.custom_mutators_only, false);
}

std::unique_ptr<Stage> custom_only_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<CustomStage>(visit, options.custom_mutators_only, true);
}

}  // namespace beagle
