#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "llvm_mode/checking/clang.h"
#include "llvm_mode/checking/file_locks.h"

namespace beagle::checking {

struct Compilation {
  /// Without its output.
  ClangCommand command;
  /// Stands for the contents of all that it reads.
  std::string inputs;
  /// Asked after compiling. Says what has changed meanwhile, or nothing.
  std::function<std::string()> change;

  /// One of these two is the result.
  std::filesystem::path object{};
  std::string error{};
};

/// Objects by the hash of their compilation. Processes that need the same ones share the work.
class ObjectCache {
 public:
  /// Uses the user's cache folder, or `fallback` if that cannot be written.
  explicit ObjectCache(const std::filesystem::path& fallback);

  /// Fills in each one's result, and calls `on_done` after each.
  void compile(std::vector<Compilation>& compilations, unsigned jobs, const std::function<void()>& on_done);

  /// Removes the objects that were used longest ago, beyond the cache's size.
  void trim() const;

 private:
  struct Job;

  [[nodiscard]] std::string key_of(const Compilation& compilation) const;
  [[nodiscard]] std::filesystem::path path_of(const Job& job) const;
  /// Each gives whether the job is done.
  bool try_to_start(Job& job);
  bool try_to_finish(Job& job);

  std::filesystem::path folder_;
  FileLocks locks_;
  std::string clang_stamp_;
};

}  // namespace beagle::checking
