#pragma once

#include <filesystem>
#include <string>

namespace beagle {

/// What a program's file says about how to run it.
struct TargetFile {
  std::filesystem::path path;
  /// It uses __AFL_LOOP, and __AFL_INIT. A libFuzzer harness does both.
  bool persistent = false;
  bool deferred = false;
  bool address_sanitizer = false;
  bool memory_sanitizer = false;
};

/// Finds the program as a shell would. Throws a UserError unless it is one that afl-cc linked.
[[nodiscard]] TargetFile inspect_target(const std::string& name);

}  // namespace beagle
