#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// How a campaign's folder is laid out, for all who read one: Beagle's, AFL's or AFL++'s.
namespace beagle {

/// The folders that hold saved inputs.
enum class Shelf : std::uint8_t { kQueue, kCrashes, kHangs, kUnconfirmed, kTimeouts, kChecked };
inline constexpr std::string_view kShelfNames[] = {"queue",       "crashes",  "hangs",
                                                   "unconfirmed", "timeouts", "checked"};
/// Holds the checking builds, in a team's home.
inline constexpr std::string_view kBuildsFolder = "builds";
inline constexpr std::string_view kStatsFile = "fuzzer_stats", kSetupFile = "fuzzer_setup",
                                  kLearntOptionsFile = "learnt_options";

[[nodiscard]] constexpr std::string_view name_of(Shelf shelf) { return kShelfNames[static_cast<int>(shelf)]; }
[[nodiscard]] inline std::filesystem::path operator/(const std::filesystem::path& campaign, Shelf shelf) {
  return campaign / name_of(shelf);
}

/// Whether `folder` has a queue with something in it, and so can be resumed.
[[nodiscard]] bool holds_campaign(const std::filesystem::path& folder);
/// `folder`, unless its campaign is in default/, where AFL++ keeps a lone instance.
[[nodiscard]] std::filesystem::path lone_instance(const std::filesystem::path& folder);
/// The queues of the campaign in `folder`, or of its instances. None for a folder of seeds, even if that
/// happens to have a subfolder of the name.
[[nodiscard]] std::vector<std::filesystem::path> queues_in(const std::filesystem::path& folder);
/// By its name alone. AFL keeps an earlier start's findings in crashes.DATE and hangs.DATE.
[[nodiscard]] std::optional<Shelf> shelf_named(const std::filesystem::path& folder);

/// The output folders of AFL, AFL++ or Beagle at `path`: itself if it is one, then the instances inside it.
[[nodiscard]] std::vector<std::filesystem::path> campaign_folders(const std::filesystem::path& path);

/// The one whose target stands for all: Beagle's own before AFL's, which needs another build. Needs one.
[[nodiscard]] std::filesystem::path leading_instance(const std::vector<std::filesystem::path>& instances);

/// Where -j lists a worker's bugs: in OUT for OUT/worker2, and in OUT/NAME for OUT/NAME-worker2. Any other
/// instance is its own home.
[[nodiscard]] std::filesystem::path team_home(const std::filesystem::path& instance);

/// Whether `folder` is one of those in which a campaign saves inputs.
[[nodiscard]] bool is_shelf(const std::filesystem::path& folder);

/// The inputs at `path`, a file or a folder with its subfolders, in the order of their names. Hidden files
/// and AFL's README.txt are left out.
[[nodiscard]] std::vector<std::filesystem::path> inputs_at(const std::filesystem::path& path);

/// The value that the instance's kSetupFile gives the variable.
[[nodiscard]] std::optional<std::string> recorded_variable(const std::filesystem::path& instance,
                                                           const std::string& name);

/// Whether `path` is a saved finding or a folder of them. Those hold what the target got, after any
/// post-processing.
[[nodiscard]] bool holds_findings(const std::filesystem::path& path);

/// A kStatsFile. Missing or damaged lines give empty values.
class FuzzerStats {
 public:
  explicit FuzzerStats(const std::filesystem::path& file);

  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }
  /// Safe to print.
  [[nodiscard]] std::string text(const std::string& key) const;
  /// Under AFL++'s key, or else under AFL's.
  [[nodiscard]] std::uint64_t number(const std::string& key, const std::string& classic_key = "") const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace beagle
