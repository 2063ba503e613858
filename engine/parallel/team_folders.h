#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/job.h"
#include "engine/storage/output_folder.h"

namespace beagle {

/// Where the workers of -j keep their campaigns: OUT/worker1, OUT/worker2 and so on, with the bugs in OUT. If
/// the instance has a name, that is OUT/NAME, OUT/NAME-worker2 and so on, with the bugs in OUT/NAME.
class TeamFolders {
 public:
  /// `options` must outlive it.
  explicit TeamFolders(const JobOptions& options);

  /// Holds the list of bugs.
  [[nodiscard]] const std::filesystem::path& home() const { return options_.campaign.output; }
  /// Counts from 0.
  [[nodiscard]] std::filesystem::path of_worker(std::size_t index) const;
  /// Those that are there, whatever -j was, by index.
  [[nodiscard]] std::map<std::size_t, std::filesystem::path> existing() const;
  /// All whose findings belong in the list of bugs.
  [[nodiscard]] std::vector<std::filesystem::path> instances() const;
  /// A pattern for the shell that matches the workers' folders.
  [[nodiscard]] std::filesystem::path pattern() const;

  /// Checks the command line, locks home(), and does what --fresh asks. A campaign of one process that lies
  /// there becomes the first worker's.
  void open(CampaignObserver& observer);
  /// --fresh alone, for a campaign of one process that takes the workers' place.
  void move_aside(CampaignObserver& observer);
  /// Comes before the workers start. It lets go of home() if that is the first one's folder.
  void hand_over();

  /// The part of `options` that falls to one worker, apart from its limits and its core.
  [[nodiscard]] JobOptions options_of_worker(std::size_t index) const;

 private:
  OutputFolder& lock_and_clear(CampaignObserver& observer);
  void adopt_lone_campaign(OutputFolder& home, CampaignObserver& observer) const;

  const JobOptions& options_;
  std::filesystem::path shared_;
  std::string prefix_;
  std::optional<OutputFolder> lock_;
};

/// Whether -j has left a campaign in `output`, under no name.
[[nodiscard]] bool holds_team(const std::filesystem::path& output);

/// A random seed for the instance `name`, when one -s is given to many.
[[nodiscard]] std::uint64_t seed_for(std::string_view name, std::uint64_t seed);

/// Whether -f names a file that the target is not told of by @@, and which can thus have no other name.
[[nodiscard]] bool has_fixed_input_file(const TargetOptions& target);

}  // namespace beagle
