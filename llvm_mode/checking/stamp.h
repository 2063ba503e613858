#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "llvm_mode/checking/program.h"

namespace beagle::checking {

/// What is to be said about a finished build.
struct Remarks {
  std::vector<std::string> notes;
  /// Why its reports may be false. Empty if they can be trusted.
  std::string doubt;
};

/// Ties the folder of a checking build to the files that it was made from.
class Stamp {
 public:
  explicit Stamp(const Program& program);

  void write(const std::filesystem::path& folder, const Remarks& remarks) const;

  /// Nothing unless `folder` holds a whole build of this very program.
  [[nodiscard]] std::optional<Remarks> read(const std::filesystem::path& folder) const;

  /// Whether `folder` holds a build of any program, and so is no folder of the user's.
  [[nodiscard]] static bool marks(const std::filesystem::path& folder);

 private:
  /// A line for each of the program's own files.
  std::vector<std::string> lines_;
};

}  // namespace beagle::checking
