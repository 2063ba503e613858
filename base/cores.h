#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/unique_fd.h"

namespace beagle {

/// A core that other Beagle commands leave alone for as long as this lives.
struct Core {
  std::size_t number = 0;
  UniqueFd claim;

  /// Confines the calling process, and the children it starts from now on. False if the system refuses.
  [[nodiscard]] bool bind() const;
};

/// Sets the affinity mask of `process`, or with 0 of this one. False if the system refuses.
[[nodiscard]] bool confine(pid_t process, const std::vector<std::size_t>& cores);

/// The cores in this process's affinity mask.
[[nodiscard]] std::vector<std::size_t> allowed_cores();

/// The cores' worth of time, rounded up, that this process's control groups allow, in version 1 or 2. Nothing
/// if there is no limit. Tests give another `root` for /proc and /sys.
[[nodiscard]] std::optional<std::size_t> core_quota(const std::filesystem::path& root = "/");

/// Up to `most` allowed cores that no other process is bound to. Never fails: it only gives fewer.
[[nodiscard]] std::vector<Core> claim_free_cores(std::size_t most);

}  // namespace beagle
