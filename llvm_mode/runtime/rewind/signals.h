#pragma once

#include <csignal>
#include <cstdint>

#include "llvm_mode/runtime/rewind/regions.h"
#include "llvm_mode/runtime/rewind/run.h"

namespace beagle::runtime {

/// The program's signal handlers, mask and timers.
///
/// Nobody else sends the program signals, so what it does with them is only noted until it arms a timer or
/// signals itself. Then the kernel is told, and delivers them for real. The signals of faults always stay the
/// runtime's.
class Signals {
 public:
  using Handler = void (*)(int, siginfo_t*, void*);

  /// What each thread has of its own.
  struct OfThread {
    std::uint64_t blocked;
    stack_t stack;
  };

  /// Sends the runtime's signals to `handler`, on `stack`.
  [[nodiscard]] bool start(Handler handler, const stack_t& stack);
  /// `stack` is the program's, where the kernel will put its handlers' frames.
  [[nodiscard]] bool remember(const Region* stack);
  /// Gives false if a signal is left pending.
  [[nodiscard]] bool undo();

  /// Whether the program has its own plan for one of the runtime's signals.
  [[nodiscard]] bool is_handled_by_program(int signal) const;

  [[nodiscard]] OfThread of_new_thread() const { return {now_.blocked, {nullptr, SS_DISABLE, 0}}; }
  /// For a change of thread. Gives the last one's.
  [[nodiscard]] OfThread exchange(const OfThread& next);

  /// rt_sigaction, rt_sigprocmask and sigaltstack.
  [[nodiscard]] long set_action(const Call& call);
  [[nodiscard]] long set_mask(const Call& call);
  [[nodiscard]] long set_stack(const Call& call);
  /// `call` is a form of kill that sends `signal` to this process.
  [[nodiscard]] long send_to_self(const Call& call, int signal);
  /// alarm and setitimer.
  [[nodiscard]] long set_timer(const Call& call);

 private:
  static constexpr int kLimit = 65;

  /// The kernel's struct sigaction.
  struct Action {
    std::uintptr_t handler;
    std::uint64_t flags;
    std::uintptr_t restorer;
    std::uint64_t mask;
  };

  struct View {
    Action actions[kLimit];
    std::uint64_t blocked;
    stack_t stack;
  };

  static long install(int signal, Action action);
  [[nodiscard]] bool install_changed() const;
  void expect_delivery();
  void read_back();

  View now_;
  View remembered_;
  const Region* program_stack_;
  // What this run has done.
  bool touched_;
  bool delivery_possible_;
  std::uint64_t changed_actions_;
  unsigned armed_timers_;
};

}  // namespace beagle::runtime
