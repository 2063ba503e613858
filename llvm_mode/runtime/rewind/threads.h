#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/entry.h"
#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/rewind/signals.h"

namespace beagle::runtime {

/// The program's threads, which the kernel never hears of. They take turns in the looper's one thread: each
/// runs until it waits, yields or ends. So a thread is only registers, and can be put back like the rest.
class Threads {
 public:
  /// `id` is the process's.
  void start(long id);
  void remember();
  [[nodiscard]] bool undo();

  /// Each stands in for its system call. One that ends the thread's turn leaves the result to pass_turn().
  [[nodiscard]] long clone(const Call& call, const Registers& caller, const Signals& signals);
  [[nodiscard]] long futex(const Call& call);
  /// nanosleep and clock_nanosleep.
  [[nodiscard]] long sleep(const Call& call);
  void yield() { turn_is_over_ = any_started(); }
  /// Gives false if it is the last.
  [[nodiscard]] bool exit_thread();

  /// Comes after each system call. If the turn is over, `registers` become another thread's.
  void pass_turn(Registers& registers, Signals& signals) {
    if (turn_is_over_) switch_thread(registers, signals);
  }

  /// In this run or the prefix.
  [[nodiscard]] bool any_started() const { return now_.count > 1; }
  /// Whether another thread has work to do, which would race with the end of the process.
  [[nodiscard]] bool another_is_ready() const;
  [[nodiscard]] long current_id() const { return now_.threads[now_.current].id; }
  /// That of the one thread that the kernel knows.
  [[nodiscard]] std::uintptr_t first_thread_pointer() const { return now_.threads[0].thread_pointer; }

 private:
  /// A run that has more at once goes to a fresh process.
  static constexpr std::uint32_t kCapacity = 64;

  enum class State : std::uint8_t { kReady, kWaiting, kEnded };

  struct Thread {
    FloatingPointState floating_point;
    Registers registers;
    Signals::OfThread signals;
    std::uintptr_t thread_pointer;
    long id;
    /// Zeroed and woken when it ends.
    int* id_to_clear;
    State state;
    /// While it waits: for what, or 0 in a sleep; and until when on CLOCK_MONOTONIC, or 0 for ever.
    std::uintptr_t futex;
    std::uint32_t bits;
    std::int64_t deadline;
  };

  struct Table {
    std::uint32_t count, current;
    long last_id;
    Thread threads[kCapacity];
  };

  static void copy(Table& to, const Table& from);
  void wait(std::uintptr_t futex, std::uint32_t bits, std::int64_t deadline);
  long wake(std::uintptr_t futex, std::uint32_t bits, int most);
  /// Ends the wait with the earliest deadline, if that has passed; or if `idle`, when it has.
  bool end_earliest_wait(bool idle);
  [[nodiscard]] std::uint32_t next_ready();
  void switch_thread(Registers& registers, Signals& signals);

  bool turn_is_over_;
  Table now_, remembered_;
  std::int64_t remembered_at_;
};

}  // namespace beagle::runtime
