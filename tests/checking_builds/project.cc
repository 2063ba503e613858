#include "tests/checking_builds/project.h"

#include <sstream>
#include <stdexcept>

namespace beagle::test {

Project::Project(const std::string& name) : folder_{parent_.path() / name} {
  write("parts.h", "int over(int at);\nint sum(int more);\n#define SIZE 8\n");
  write("over.c", R"(#include <stdlib.h>
#include "parts.h"
int over(int at) {
  volatile char* volatile block = calloc(SIZE, 1);
  const int value = block[at];
  free((void*)block);
  return value;
}
)");
  write("sum.c", R"(#include "parts.h"
int sum(int more) {
  return 2147483647 + more;
}
)");
  write("main.c", R"(#include "parts.h"
volatile int sink;
int main(int argc, char** argv) {
  (void)argv;
  sink = over(SIZE + argc);
  sink = sum(argc);
  return 0;
}
)");
}

void Project::write(const std::filesystem::path& name, const std::string& text) const {
  write_text(folder_ / name, text);
}

Finished Project::shell(const std::string& script) const {
  return run({.arguments = {"bash", "-c", "PATH=$BIN:$PATH\n" + script},
              .directory = folder_,
              .environment = {{"BIN", tool("")},
                              {"SOURCE", source_path(".")},
                              {"AFL_NO_AFFINITY", "1"},
                              {"AFL_SANITIZERS", ""},
                              {"XDG_CACHE_HOME", parent_.path() / "cache"}}});
}

void Project::must(const std::string& script) const {
  const Finished result = shell("set -e\n" + script);
  if (result.status != 0) throw std::runtime_error{script + "\n" + result.output()};
}

std::string Project::make(const std::string& arguments) const {
  return shell("afl-cc --checking-builds " + arguments + " --progress | grep -v '^building '").output();
}

std::set<std::string> Project::faults(const std::string& program, const std::string& variables) const {
  const std::string events = make(program + " --sanitizers address,undefined");
  if (events.find("ready address+undefined ") == std::string::npos) throw std::runtime_error{events};
  const std::string build =
      program + ".checks/address+undefined/" + std::filesystem::path{program}.filename().string();
  std::istringstream lines{
      shell(variables + ' ' + build + R"( 2>&1 | sed -nE 's,^SUMMARY.*[ /]([a-z]+\.c+:[0-9]+).*,\1,p')").out};
  std::set<std::string> places;
  for (std::string line; std::getline(lines, line);) places.insert(line);
  return places;
}

}  // namespace beagle::test
