#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "base/files.h"
#include "tests/support/commands.h"

namespace beagle::test {

/// A user's folder with an object cache of its own. It starts with a tiny program: main.c calls over() of
/// over.c, which reads past a block, and sum() of sum.c, whose int overflows.
class Project {
 public:
  /// `name` is the folder's.
  explicit Project(const std::string& name = "my work");

  [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const {
    return folder_ / name;
  }
  void write(const std::filesystem::path& name, const std::string& text) const;

  /// Runs lines of bash with this build's commands. $SOURCE is the source tree.
  [[nodiscard]] Finished shell(const std::string& script) const;
  /// Stops at the first command that fails, and throws.
  void must(const std::string& script) const;

  /// What `afl-cc --checking-builds ARGUMENTS --progress` prints, less its `building` lines.
  [[nodiscard]] std::string make(const std::string& arguments) const;

  /// Makes the address+undefined build of `program`, runs it alone, and gives the places in its reports'
  /// summaries, as "FILE:LINE". Throws if there is no build.
  [[nodiscard]] std::set<std::string> faults(const std::string& program,
                                             const std::string& variables = "") const;

 private:
  TemporaryDirectory parent_;
  std::filesystem::path folder_;
};

/// The faults of a Project's program.
inline const std::set<std::string> kBothFaults{"over.c:5", "sum.c:3"};

}  // namespace beagle::test
