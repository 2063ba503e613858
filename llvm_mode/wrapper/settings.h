#pragma once

#include <string>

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
};

/// Throws a UserError for switches that exclude each other.
[[nodiscard]] Settings settings_from_environment();

/// One line of --help per switch.
[[nodiscard]] std::string describe_settings();

/// Null if the variable is unset or empty.
[[nodiscard]] const char* variable(const char* name);

}  // namespace beagle::wrapper
