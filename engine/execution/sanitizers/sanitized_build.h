#pragma once

#include <filesystem>

#include "base/bytes.h"
#include "engine/execution/sanitizers/sanitizers.h"

namespace beagle {

/// All in a program's file that bears on its sanitizers' options. A wrapper script seems to have none.
struct SanitizedBuild {
  Sanitizers sanitizers{};
  /// It asks for leak checks while it runs, as __AFL_LEAK_CHECK() does.
  bool checks_leaks = false;
  /// It calls mprotect(), so its SIGSEGV handler may well repair a fault and go on.
  bool protects_pages = false;
  /// It defines __asan_default_options or the like.
  bool has_options = false;
  /// It defines __lsan_default_suppressions or the like, or its options name a file of them.
  bool has_suppressions = false;
  /// See base/wire/sanitizers.h.
  bool restores_signals = false;
  /// It is a checking build of afl-cc's, which goes on after a fault.
  bool recovers = false;

  /// `contents` is that of `program`.
  [[nodiscard]] static SanitizedBuild of(const std::filesystem::path& program, const Bytes& contents);
  /// A file that cannot be read has no sanitizer.
  [[nodiscard]] static SanitizedBuild of(const std::filesystem::path& program);

  /// With which a sanitizer ends the program if it cannot abort. AFL++'s conventions.
  [[nodiscard]] int exit_code() const;
  /// Whether that code is so usual for this kind of build that it counts as a crash by itself.
  [[nodiscard]] bool exit_code_is_crash() const;
};

}  // namespace beagle
