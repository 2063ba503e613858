#include "llvm_mode/wrapper/settings.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "llvm_mode/wrapper/selection.h"

namespace beagle::wrapper {
namespace {

struct Switch {
  const char* name;
  bool Settings::*field;
  /// At most one such switch may be on.
  bool exclusive;
  const char* help;
};

constexpr Switch kSwitches[] = {
    {"AFL_USE_ASAN", &Settings::asan, true, "add AddressSanitizer"},
    {"AFL_USE_UBSAN", &Settings::ubsan, false, "add UndefinedBehaviorSanitizer, stopping at the first fault"},
    {"AFL_USE_MSAN", &Settings::msan, true, "add MemorySanitizer"},
    {"AFL_USE_TSAN", &Settings::tsan, true, "add ThreadSanitizer"},
    {"AFL_USE_LSAN", &Settings::lsan, false, "add LeakSanitizer"},
    {"AFL_USE_CFISAN", &Settings::cfisan, false, "add control-flow integrity checks, with -flto"},
    {"AFL_HARDEN", &Settings::harden, true, "add stack protectors and _FORTIFY_SOURCE=2"},
    {"AFL_DONT_OPTIMIZE", &Settings::dont_optimize, false, "do not default to -g -O3"},
    {"AFL_NO_BUILTIN", &Settings::no_builtin, false, "keep string and memory comparisons as library calls"},
    {"AFL_NOOPT", &Settings::plain, false, "act as plain clang"},
};

/// The other AFL_ variables are the fuzzer's, and are often set in the same shell.
constexpr std::string_view kCompilerPrefixes[] = {
    "AFL_LLVM_",   "AFL_GCC_",    "AFL_USE_",       "AFL_CC_",     "AFL_INST_RATIO",    "AFL_AS",
    "AFL_CMPLOG=", "AFL_LD_",     "AFL_CLANG_MODE", "AFL_REAL_LD", "AFL_KEEP_ASSEMBLY", "AFL_OPT_LEVEL",
    "AFL_UBSAN_",  "AFL_CFISAN_", "AFL_SAN_NO_INST"};

}  // namespace

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

Settings settings_from_environment() {
  Settings settings;
  const char* chosen = nullptr;
  for (const Switch& entry : kSwitches) {
    if (variable(entry.name) == nullptr) continue;
    settings.*entry.field = true;
    if (!entry.exclusive) continue;
    if (chosen != nullptr) {
      throw UserError{{.problem = format("%s and %s are both set.", chosen, entry.name),
                       .cause = "Their checks cannot work together in one program.",
                       .remedy = "Unset one of them, and make a separate build for it."}};
    }
    chosen = entry.name;
  }
  return settings;
}

std::vector<std::string> ignored_variables() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string name{assignment.substr(0, assignment.find('='))};
    if (std::ranges::any_of(kCompilerPrefixes, [&](auto prefix) { return assignment.starts_with(prefix); }) &&
        std::ranges::none_of(kSwitches, [&](const Switch& known) { return name == known.name; }) &&
        !names_a_list(name) && variable(name.c_str()) != nullptr) {
      names.push_back(name);
    }
  }
  return names;
}

std::string describe_settings() {
  std::string text;
  for (const Switch& entry : kSwitches) text += format("  %-19s %s\n", entry.name, entry.help);
  return text;
}

}  // namespace beagle::wrapper
