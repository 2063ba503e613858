#include "llvm_mode/runtime/rewind/signals.h"

#include <sys/time.h>

#include <cerrno>

#include "llvm_mode/runtime/rewind/snapshot.h"
#include "llvm_mode/runtime/system.h"

extern "C" void beagle_signal_return();
asm(R"(
  .text
  .hidden beagle_signal_return
  .globl beagle_signal_return
beagle_signal_return:
  mov $15, %eax
  syscall
)");

namespace beagle::runtime {
namespace {

static_assert(SYS_rt_sigreturn == 15);

constexpr std::uint64_t bit(int signal) { return std::uint64_t{1} << (signal - 1); }

constexpr std::uint64_t kOurs =
    bit(SIGSEGV) | bit(SIGBUS) | bit(SIGFPE) | bit(SIGILL) | bit(SIGTRAP) | bit(SIGSYS);
constexpr std::uint64_t kIgnoredByDefault = bit(SIGCHLD) | bit(SIGCONT) | bit(SIGURG) | bit(SIGWINCH);
constexpr std::uint64_t kStopping = bit(SIGSTOP) | bit(SIGTSTP) | bit(SIGTTIN) | bit(SIGTTOU);
constexpr std::uint64_t kUncatchable = bit(SIGKILL) | bit(SIGSTOP);
constexpr long kMaskSize = sizeof(std::uint64_t);
constexpr std::uint64_t kHasRestorer = 0x04000000;
constexpr std::uintptr_t kDefaultAction = 0;
constexpr std::uintptr_t kIgnore = 1;

long change_mask(int how, std::uint64_t signals, std::uint64_t* before = nullptr) {
  return sys(SYS_rt_sigprocmask, how, &signals, before, kMaskSize);
}

}  // namespace

// A handler that ran with the runtime's signals blocked would be killed by its first write or system call.
long Signals::install(int signal, Action action) {
  action.mask &= ~kOurs;
  action.flags &= ~std::uint64_t{SA_ONSTACK};
  return sys(SYS_rt_sigaction, signal, &action, nullptr, kMaskSize);
}

bool Signals::start(Handler handler, const stack_t& stack) {
  // The program's handlers wait meanwhile, so that they never run on the runtime's signal stack.
  const Action ours{reinterpret_cast<std::uintptr_t>(handler), SA_SIGINFO | SA_ONSTACK | kHasRestorer,
                    reinterpret_cast<std::uintptr_t>(beagle_signal_return), ~std::uint64_t{0}};
  for (int signal = 1; signal < kLimit; ++signal) {
    const bool is_ours = (kOurs & bit(signal)) != 0;
    Action& action = now_.actions[signal];
    if (sys(SYS_rt_sigaction, signal, is_ours ? &ours : nullptr, &action, kMaskSize) != 0) return false;
    if (!is_ours && action.handler > kIgnore && install(signal, action) != 0) return false;
  }
  if (change_mask(SIG_UNBLOCK, kOurs, &now_.blocked) != 0) return false;
  return sys(SYS_sigaltstack, &stack, &now_.stack) == 0;
}

bool Signals::install_changed() const {
  for (std::uint64_t left = changed_actions_ & ~kOurs; left != 0; left &= left - 1) {
    const int signal = __builtin_ctzll(left) + 1;
    if (install(signal, now_.actions[signal]) != 0) return false;
  }
  return change_mask(SIG_SETMASK, now_.blocked & ~kOurs) == 0;
}

bool Signals::remember(const Region* stack) {
  const bool installed = install_changed();
  copy_bytes(&remembered_, &now_, sizeof now_);
  program_stack_ = stack;
  touched_ = false;
  changed_actions_ = 0;
  return installed;
}

bool Signals::undo() {
  if (!touched_) return true;
  if (delivery_possible_) {
    const itimerval disarmed{};
    for (int timer = ITIMER_REAL; timer <= ITIMER_PROF; ++timer) {
      if ((armed_timers_ & 1U << timer) != 0 && sys(SYS_setitimer, timer, &disarmed, nullptr) != 0)
        return false;
    }
    read_back();
    std::uint64_t pending = 0;
    if (now_.blocked != 0 && (sys(SYS_rt_sigpending, &pending, kMaskSize) != 0 || pending != 0)) return false;
  }
  for (std::uint64_t left = changed_actions_; left != 0; left &= left - 1) {
    const int signal = __builtin_ctzll(left) + 1;
    now_.actions[signal] = remembered_.actions[signal];
  }
  now_.blocked = remembered_.blocked;
  now_.stack = remembered_.stack;
  const bool undone = !delivery_possible_ || install_changed();
  touched_ = delivery_possible_ = false;
  changed_actions_ = armed_timers_ = 0;
  return undone;
}

// Delivering a signal blocks others while its handler runs, and may reset that handler.
void Signals::read_back() {
  if (!delivery_possible_) return;
  std::uint64_t blocked = 0;
  if (change_mask(SIG_BLOCK, 0, &blocked) == 0) now_.blocked = blocked | (now_.blocked & kOurs);
  for (int signal = 1; signal < kLimit; ++signal) {
    Action& action = now_.actions[signal];
    if ((action.flags & SA_RESETHAND) == 0 || (kOurs & bit(signal)) != 0) continue;
    Action real{};
    if (sys(SYS_rt_sigaction, signal, nullptr, &real, kMaskSize) == 0) action.handler = real.handler;
    changed_actions_ |= bit(signal);
  }
}

bool Signals::is_handled_by_program(int signal) const { return now_.actions[signal].handler > kIgnore; }

Signals::OfThread Signals::exchange(const OfThread& next) {
  // Which thread would get a signal is the kernel's choice.
  if (delivery_possible_) give_up();
  const OfThread last{now_.blocked, now_.stack};
  now_.blocked = next.blocked;
  now_.stack = next.stack;
  touched_ = true;
  return last;
}

long Signals::set_action(const Call& call) {
  const int signal = call.integer(0);
  if (signal < 1 || signal >= kLimit || call[3] != kMaskSize) return -EINVAL;
  read_back();
  const Action before = now_.actions[signal];
  if (call[1] != 0) {
    if ((kUncatchable & bit(signal)) != 0) return -EINVAL;
    now_.actions[signal] = *pointer<const Action>(call[1]);
    changed_actions_ |= bit(signal);
    touched_ = true;
    if (delivery_possible_ && (kOurs & bit(signal)) == 0 && install(signal, now_.actions[signal]) != 0)
      give_up();
  }
  if (call[2] != 0) *pointer<Action>(call[2]) = before;
  return 0;
}

long Signals::set_mask(const Call& call) {
  const int how = call[1] != 0 ? call.integer(0) : SIG_BLOCK;
  if (call[3] != kMaskSize || how < SIG_BLOCK || how > SIG_SETMASK) return -EINVAL;
  const std::uint64_t signals = call[1] != 0 ? *pointer<const std::uint64_t>(call[1]) & ~kUncatchable : 0;
  read_back();
  const std::uint64_t before = now_.blocked;
  now_.blocked = how == SIG_BLOCK ? before | signals : how == SIG_UNBLOCK ? before & ~signals : signals;
  touched_ = true;
  if (call[2] != 0) *pointer<std::uint64_t>(call[2]) = before;
  return delivery_possible_ ? change_mask(SIG_SETMASK, now_.blocked & ~kOurs) : 0;
}

long Signals::set_stack(const Call& call) {
  const stack_t before = now_.stack;
  if (call[0] != 0) {
    now_.stack = *pointer<const stack_t>(call[0]);
    touched_ = true;
  }
  if (call[1] != 0) *pointer<stack_t>(call[1]) = before;
  return 0;
}

long Signals::send_to_self(const Call& call, int signal) {
  if (signal < 1 || signal >= kLimit) return call.make();
  leave_prefix();
  read_back();
  if (now_.actions[signal].handler == kDefaultAction && (kIgnoredByDefault & bit(signal)) == 0) {
    if (((now_.blocked | kStopping) & bit(signal)) != 0) give_up();
    crash(signal);
  }
  if ((kOurs & bit(signal)) != 0) give_up();
  expect_delivery();
  return call.make();
}

long Signals::set_timer(const Call& call) {
  leave_prefix();
  const int timer = call.number == SYS_alarm ? ITIMER_REAL : call.integer(0);
  if (timer < ITIMER_REAL || timer > ITIMER_PROF) return -EINVAL;
  if (call.number == SYS_setitimer) prepare_for_kernel(call.word(2), sizeof(itimerval));
  expect_delivery();
  armed_timers_ |= 1U << timer;
  return call.make();
}

void Signals::expect_delivery() {
  if (delivery_possible_) return;
  touched_ = delivery_possible_ = true;
  if (!install_changed()) give_up();
  if (program_stack_ == nullptr) return;
  prepare_for_kernel(program_stack_->start, program_stack_->end - program_stack_->start);
}

}  // namespace beagle::runtime
