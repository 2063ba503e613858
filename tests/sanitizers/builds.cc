#include "tests/sanitizers/builds.h"

#include <map>
#include <stdexcept>

#include "base/files.h"

namespace beagle::test {

std::string other_build(const std::string& compiler, const std::vector<std::string>& flags) {
  static const TemporaryDirectory folder;
  static std::map<std::vector<std::string>, std::string> built;
  std::vector<std::string> command{compiler, "-O1", "-g", "-pthread",
                                   source_path("tests/targets/" + kFaults)};
  command.insert(command.end(), flags.begin(), flags.end());
  std::string& program = built[command];
  if (!program.empty()) return program;
  const std::string output = folder.path() / std::to_string(built.size());
  command.insert(command.end(), {"-o", output});
  const Finished compiled = run({command});
  if (compiled.status != 0) throw std::runtime_error{compiled.output()};
  return program = output;
}

}  // namespace beagle::test
