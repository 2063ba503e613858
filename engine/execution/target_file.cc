#include "engine/execution/target_file.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/wire/module.h"
#include "base/wire/protocol.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

bool is_program(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0;
}

fs::path search_path(const std::string& name) {
  const char* const variable = std::getenv("PATH");
  std::istringstream folders{variable != nullptr ? variable : "/usr/bin:/bin"};
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path candidate = fs::path{folder} / name;
    if (is_program(candidate)) return candidate;
  }
  throw UserError{{.problem = "Cannot find the program " + quote(name) + ".",
                   .cause = "It is in no folder of PATH.",
                   .remedy = is_program(name)
                                 ? "For the one in this folder, write " + quote("./" + name) + "."
                                 : "Give its path after '--'."}};
}

fs::path locate(const std::string& name) {
  if (name.find('/') == std::string::npos) return search_path(name);
  if (is_program(name)) return name;
  std::error_code error;
  if (!fs::exists(name, error)) {
    throw UserError{{.problem = "Cannot find the program " + quote(name) + ".",
                     .cause = "There is no such file.",
                     .remedy = "Check the path after '--', and that the program has been built."}};
  }
  throw UserError{{.problem = "Cannot run " + quote(name) + ".",
                   .cause = "It is not an executable file.",
                   .remedy = "Name the program itself after '--', or make it executable with 'chmod +x'."}};
}

/// Whether the file holds `text` with its closing NUL.
bool holds(const Bytes& file, const char* text) {
  return ::memmem(file.data(), file.size(), text, std::strlen(text) + 1) != nullptr;
}

UserError unusable(const std::string& name, const Bytes& file) {
  const std::string rebuild = "Rebuild it from clean with Beagle's CC=afl-cc CXX=afl-c++.";
  if (as_text(file).starts_with("#!")) {
    return UserError{{.problem = quote(name) + " is a script, not an instrumented program.",
                      .cause = "Build systems such as libtool put a script in front of the real program.",
                      .remedy = "Name the program that it starts (look in '.libs/'), or configure with "
                                "--disable-shared."}};
  }
  return UserError{{.problem = quote(name) + " is not instrumented for Beagle.",
                    .cause = holds(file, "__AFL_SHM_ID") ? "It was built with another fuzzer's compiler."
                                                         : "It was not built with afl-cc.",
                    .remedy = rebuild}};
}

}  // namespace

TargetFile inspect_target(const std::string& name) {
  const fs::path path = locate(name);
  const Bytes file = read_file(path);
  if (!holds(file, BEAGLE_RUNTIME_SIGNATURE)) throw unusable(name, file);
  return {.path = fs::absolute(path),
          .persistent = holds(file, BEAGLE_PERSISTENT_SIGNATURE),
          .deferred = holds(file, BEAGLE_DEFERRED_SIGNATURE),
          .address_sanitizer = holds(file, "__asan_init"),
          .memory_sanitizer = holds(file, "__msan_init")};
}

}  // namespace beagle
