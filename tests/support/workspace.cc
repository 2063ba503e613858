#include "tests/support/workspace.h"

#include <sstream>
#include <stdexcept>

namespace beagle::test {

Workspace::Workspace(const std::string& target, const std::string& seed) {
  write_text(folder_ / "seeds/seed", seed);
  std::filesystem::create_symlink(build_target(target), folder_ / "target");
}

Finished Workspace::shell(const std::string& script) const {
  const std::string prelude = R"(PATH=$BIN:$PATH
    await() { for _ in $(seq 3000); do "$@" 2>/dev/null && return; sleep 0.02; done; echo "never: $*"; return 1; }
  )";
  return run({.arguments = {"bash", "-c", prelude + script},
              .directory = folder_,
              .environment = {{"BIN", tool("")},
                              {"SOURCE", source_path(".")},
                              {"AFL_NO_AFFINITY", "1"},
                              {"AFL_SANITIZERS", "none"}}});
}

std::map<std::string, std::string> Workspace::saved(const std::filesystem::path& folder) const {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator{folder_ / folder}) {
    const std::string name = entry.path().filename();
    if (name.starts_with("id:")) files[name] = read_text(entry.path());
  }
  return files;
}

std::string Workspace::statistic(const std::string& key) const {
  std::istringstream lines{read_text(folder_ / "out/fuzzer_stats")};
  for (std::string line; std::getline(lines, line);) {
    if (line.substr(0, line.find_first_of(" :")) == key) return line.substr(line.find(": ") + 2);
  }
  throw std::runtime_error{"fuzzer_stats has no " + key};
}

}  // namespace beagle::test
