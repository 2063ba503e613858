#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "base/unique_fd.h"
#include "llvm_mode/wrapper/invocation.h"

namespace beagle::checking {

struct ClangCommand {
  bool cxx = false;
  /// If it is gone, the command runs in the folder of `output`.
  std::filesystem::path folder;
  wrapper::Arguments arguments;
  /// Absolute. Temporary files go beside it.
  std::filesystem::path output;
};

/// Beagle's own clang at work, with nothing of this process's environment. It dies with this process.
class ClangProcess {
 public:
  explicit ClangProcess(const ClangCommand& command);
  ClangProcess(const ClangProcess&) = delete;
  ClangProcess& operator=(const ClangProcess&) = delete;
  ~ClangProcess();

  [[nodiscard]] bool has_ended();
  /// Waits for the end. Gives the first error that it printed, or nothing if it succeeded.
  [[nodiscard]] std::optional<std::string> error();

 private:
  void wait(int flags);

  UniqueFd messages_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

[[nodiscard]] std::filesystem::path clang_path(bool cxx);

/// The archive of a sanitizer's runtime, such as "asan". Empty if it is not installed.
[[nodiscard]] std::filesystem::path sanitizer_runtime(const std::string& name);

}  // namespace beagle::checking
