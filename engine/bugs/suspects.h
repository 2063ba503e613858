#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "engine/storage/folder_reader.h"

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
    /// The checking build in its name has shown a fault, which the user may have suppressed.
    kChecked,
  };

  std::filesystem::path path;
  Record record = Record::kNone;
  /// What to run, if that is not what the file holds.
  std::optional<Bytes> bytes{};
};

/// Where a campaign keeps the crashes that have no file of their own until they have been examined.
inline constexpr const char* kUnexaminedFolder = ".state/unexamined";

/// With the record that its folder and its name tell.
[[nodiscard]] Suspect suspect_at(const std::filesystem::path& file);

/// What a campaign saved for crashing, hanging, timing out, running out of memory or failing a check.
[[nodiscard]] std::vector<Suspect> saved_findings(const std::filesystem::path& campaign);

}  // namespace beagle
