#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "engine/execution/executor.h"
#include "engine/execution/native/system_call.h"

namespace beagle {

/// Weighs the evidence on whether a program should go on being rewound. Giving up is for good and costs most
/// of the speed, so no single run decides it.
class RewindJudge {
 public:
  void rewound(std::uint64_t runs) { rewound_ += runs; }
  /// A run had to be repeated in a fresh process, because of this system call if one is known.
  void gave_up(const std::optional<SystemCall>& call);
  /// A run with threads timed out, and a fresh process did not.
  void starved() { ++starved_; }
  /// Calls have trapped, of which this was the last.
  void trapped(std::uint64_t calls, const SystemCall& last);
  /// A looper took its snapshot, or ended without getting that far.
  void looper_started(bool warmed_up);

  /// A rewound run was held against a fresh one. It only disagrees if more fresh runs side with the first.
  void compared(bool agreed);
  void timed(std::chrono::nanoseconds rewound, std::chrono::nanoseconds fresh);

  /// Whether the next run should be audited. It depends on counts alone, so campaigns stay repeatable.
  [[nodiscard]] bool audit_due() const { return rewound_ >= next_audit_; }
  void audited();

  /// Completes "... because", once rewinding should stop.
  [[nodiscard]] std::optional<std::string> objection() const;
  /// Completes "... because", while rewinding is worth going on with and yet loses much of its speed.
  [[nodiscard]] std::optional<std::string> complaint() const;
  [[nodiscard]] RewindLosses losses() const { return {given_up_, trapped_}; }

 private:
  /// How often each cause was seen, by its wording.
  using Tally = std::map<std::string, std::uint64_t>;

  std::uint64_t rewound_ = 0;
  std::uint64_t given_up_ = 0;
  std::uint64_t starved_ = 0;
  std::uint64_t trapped_ = 0;
  Tally obstacles_;
  Tally traps_;
  std::uint32_t failed_starts_in_a_row_ = 0;
  std::uint64_t comparisons_ = 0;
  std::uint64_t disagreements_ = 0;
  std::uint32_t slower_in_a_row_ = 0;
  std::uint64_t audit_gap_ = 8;
  std::uint64_t next_audit_ = 8;
};

}  // namespace beagle
