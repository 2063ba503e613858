#pragma once

#include <string>
#include <vector>

namespace beagle::wrapper {

/// The switches that the user sets in the environment.
struct Settings {
  bool asan = false;
  bool ubsan = false;
  bool msan = false;
  bool tsan = false;
  bool lsan = false;
  bool cfisan = false;
  bool harden = false;
  bool dont_optimize = false;
  bool no_builtin = false;
  bool plain = false;
  /// Not a switch: this clang was installed without its sanitizers' libraries.
  bool lacks_ubsan_runtime = false;
};

/// Throws a UserError for switches that exclude each other.
[[nodiscard]] Settings settings_from_environment();

/// The variables that are set, mean something to the compilers of AFL or AFL++, and have no effect here.
[[nodiscard]] std::vector<std::string> ignored_variables();

/// One line of --help per switch.
[[nodiscard]] std::string describe_settings();

/// Null if the variable is unset or empty.
[[nodiscard]] const char* variable(const char* name);

}  // namespace beagle::wrapper
