#pragma once

// Running under the fuzzer or tools of AFL or AFL++, so that one build serves every fuzzer.

#include <cstdint>

#include "base/wire/protocol.h"
#include "llvm_mode/runtime/batch_cursor.h"

namespace beagle::runtime {

class AflHost {
 public:
  /// Null unless such a program started this process. The first call connects.
  static AflHost* get();

  /// Where a module's counters go, or null if they cannot fit.
  [[nodiscard]] std::uint8_t* place(std::uint64_t key, std::uint32_t edges);

  /// Becomes the fork server if this is the point that the fuzzer expects, and then returns in each child.
  void reach(wire::ForkPoint point);
  /// False under a tool that wants only the map of one run, and so no fork server.
  [[nodiscard]] bool is_fuzzing() const;

  /// __AFL_LOOP.
  [[nodiscard]] bool next_round(std::uint64_t limit);
  [[nodiscard]] bool shares_input() const { return shared_input_ != nullptr; }
  [[nodiscard]] Input shared_input() const;
  void clear_coverage() const;

 private:
  [[nodiscard]] bool greet(std::uint32_t& first_command);
  void serve(std::uint32_t command);

  std::uint8_t* map_;
  std::uint32_t capacity_;
  /// The map's size so far. It is fixed once the fuzzer has been told.
  std::uint32_t size_;
  bool past_fork_point_;
  bool serving_;
  bool persistent_;
  std::uint64_t rounds_;
  const std::uint8_t* shared_input_;
};

}  // namespace beagle::runtime
