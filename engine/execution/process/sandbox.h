#pragma once

#include <filesystem>
#include <vector>

namespace beagle {

/// Keeps a program from changing files, reaching the network and signalling other processes, by Landlock and
/// seccomp. It is against accidents, and no defence against a program that means harm.
struct Sandbox {
  /// The program's working directory, which it may write below.
  std::filesystem::path scratch;
  /// Other files and folders that it may write.
  std::vector<std::filesystem::path> writable{};
  bool may_start_programs = true;

  /// Throws a UserError that says why, if this kernel cannot confine a program.
  static void require_support();

  /// Confines this process for good. Its next step is execve() with these very pointers, which is the one
  /// call of that kind that is always allowed. Gives false and sets errno on failure.
  [[nodiscard]] bool enter(const char* program, char* const* arguments) const;
};

}  // namespace beagle
