#pragma once

#include <cstdint>

#include "engine/execution/native/target.h"

namespace beagle {

/// Tells the user when a harness's own mutator fails, and judges whether it is still worth calling.
class MutatorHealth {
 public:
  MutatorHealth(const Target& target, const char* function) : target_{target}, function_{function} {}

  void succeeded(std::uint64_t calls) { successes_ += calls; }
  /// `ending` is how the wait for its process ended.
  void failed(ByteView input, Reply ending);

  [[nodiscard]] bool given_up() const { return given_up_; }

 private:
  const Target& target_;
  const char* function_;
  std::uint64_t successes_ = 0;
  std::uint64_t failures_ = 0;
  bool given_up_ = false;
};

}  // namespace beagle
