#pragma once

#include <filesystem>

#include "base/unique_fd.h"

namespace beagle {

/// Tells whether anybody has opened, read or mapped a file.
class InputWatch {
 public:
  InputWatch();

  /// Call it once the file is written.
  void start(const std::filesystem::path& file);

  /// Since start(). True also if the system cannot tell.
  [[nodiscard]] bool was_used();

 private:
  [[nodiscard]] bool take_events();

  UniqueFd events_;
  std::filesystem::path file_;
  bool watching_ = false;
};

}  // namespace beagle
