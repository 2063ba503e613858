#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace beagle {

/// An input that may show a bug.
struct Suspect {
  /// What is known of it already.
  enum class Record {
    kNone,
    /// It has crashed under a fuzzer, so it is a bug even if no replay shows one.
    kCrashed,
    /// It ran past the hang limit.
    kHung,
    /// It ran past the fuzzer's timeout, and may be a slow crash, a hang or harmless.
    kTimedOut,
    /// It ran out of memory, which most often shows within the hang limit.
    kSwollen,
    /// It ended normally under a fuzzer, which does not look for leaks.
    kQueued,
  };

  std::filesystem::path path;
  Record record = Record::kNone;
  /// What to run, if that is not what the file holds.
  std::optional<Bytes> bytes{};
};

/// Where a campaign keeps the crashes that have no file of their own until they have been examined.
inline constexpr const char* kUnexaminedFolder = ".state/unexamined";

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

/// With the record that its folder and its name tell.
[[nodiscard]] Suspect suspect_at(const std::filesystem::path& file);

/// What a campaign saved for crashing, hanging, timing out or running out of memory.
[[nodiscard]] std::vector<Suspect> saved_findings(const std::filesystem::path& campaign);

}  // namespace beagle
