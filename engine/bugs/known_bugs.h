#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/bugs/bug.h"

namespace beagle {

/// Bugs that the user has seen, and does not want a build to fail for.
class KnownBugs {
 public:
  /// Adds a file's lines: an id with any words after it, or "KIND in FUNCTION" with * for any text. Throws a
  /// UserError that names a line which is neither.
  void read(const std::filesystem::path& path);

  [[nodiscard]] bool holds(const Bug& bug) const;

 private:
  std::vector<std::string> patterns_;
};

}  // namespace beagle
