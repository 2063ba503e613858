#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/bugs/examiner.h"
#include "tests/support/commands.h"

namespace beagle::test {

inline const std::string kFaults = "sanitized_faults.c";

inline std::string clang_build(const std::string& sanitizers, std::vector<std::string> flags = {}) {
  flags.insert(flags.end(), {"-O1", "-pthread"});
  if (!sanitizers.empty()) flags.push_back("-fsanitize=" + sanitizers);
  return build_target(kFaults, flags);
}

/// By `compiler`, which is a command of this build's or a path. Once for the test program.
[[nodiscard]] std::string other_build(const std::string& compiler, const std::vector<std::string>& flags);

inline std::string gcc_build(const std::string& sanitizers) {
  return other_build(tool("afl-gcc"), {"-fsanitize=" + sanitizers});
}

inline Examination examine(const TargetOptions& target, std::string_view input, bool detect_leaks = false) {
  return Examiner{target, {.detect_leaks = detect_leaks}}.examine(as_bytes(input), std::chrono::seconds{20});
}

/// "KIND in FUNCTION", "clean", or why it was not checked.
inline std::string verdict(const Examination& seen) {
  if (seen.fault) return seen.fault->kind + " in " + short_name(seen.fault->site.function);
  return seen.clean() ? "clean" : seen.not_checked;
}

}  // namespace beagle::test
