#pragma once

#include <cstddef>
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

/// The cores in this process's affinity mask.
[[nodiscard]] std::vector<std::size_t> allowed_cores();

/// Up to `most` allowed cores that no other process is bound to. Never fails: it only gives fewer.
[[nodiscard]] std::vector<Core> claim_free_cores(std::size_t most);

}  // namespace beagle
