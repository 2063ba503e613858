#pragma once

#include <filesystem>
#include <string_view>

#include "base/unique_fd.h"

namespace beagle::checking {

/// Named locks between processes, on any machine that shares the file. They end with this object or its
/// process. Where the file system has no locks, each is granted.
class FileLocks {
 public:
  explicit FileLocks(const std::filesystem::path& file);

  [[nodiscard]] bool try_lock(std::string_view name) const;
  void lock(std::string_view name) const;
  void unlock(std::string_view name) const;

 private:
  bool apply(int command, short type, std::string_view name) const;

  UniqueFd file_;
};

}  // namespace beagle::checking
