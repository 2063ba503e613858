#pragma once

#include <cstdint>

namespace beagle::runtime {

/// The sandbox's scratch folder. No link in it is followed. Both functions give false on failure.
class ScratchFiles {
 public:
  /// What is there at the snapshot belongs to the program's start-up.
  [[nodiscard]] bool remember(const char* folder);
  /// Removes the rest. Fails if some of that is gone, since only a new start-up can bring it back.
  [[nodiscard]] bool undo(const char* folder);

 private:
  static constexpr std::uint32_t kCapacity = 4096;

  bool walk(long parent, const char* name, int depth, bool removing);
  [[nodiscard]] bool is_kept(std::uint64_t key);

  std::uint32_t count_, met_;
  std::uint64_t keys_[kCapacity];
};

}  // namespace beagle::runtime
