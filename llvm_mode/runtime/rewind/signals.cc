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
constexpr long kMaskSize = sizeof(std::uint64_t);
constexpr std::uint64_t kHasRestorer = 0x04000000;
constexpr std::uintptr_t kDefaultAction = 0;
constexpr std::uintptr_t kIgnore = 1;

long change_mask(int how, std::uint64_t signals, std::uint64_t* before = nullptr) {
  return sys(SYS_rt_sigprocmask, how, &signals, before, kMaskSize);
}

std::uint64_t current_mask() {
  std::uint64_t mask = 0;
  change_mask(SIG_BLOCK, 0, &mask);
  return mask;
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
  now_.blocked &= kOurs;
  return sys(SYS_sigaltstack, &stack, &now_.stack) == 0;
}

void Signals::remember(const Region* stack) {
  copy_bytes(&remembered_, &now_, sizeof now_);
  remembered_mask_ = current_mask();
  program_stack_ = stack;
  touched_ = false;
  changed_actions_ = 0;
}

bool Signals::undo() {
  if (!touched_) return true;
  bool undone = true;
  const itimerval disarmed{};
  for (int timer = ITIMER_REAL; timer <= ITIMER_PROF; ++timer) {
    if ((armed_timers_ & 1U << timer) != 0 && sys(SYS_setitimer, timer, &disarmed, nullptr) != 0)
      undone = false;
  }
  std::uint64_t pending = 0;
  if (delivery_possible_ && (sys(SYS_rt_sigpending, &pending, kMaskSize) != 0 || pending != 0)) return false;
  for (int signal = 1; signal < kLimit; ++signal) {
    const Action& action = remembered_.actions[signal];
    const bool may_have_reset_itself = delivery_possible_ && (action.flags & SA_RESETHAND) != 0;
    if ((changed_actions_ & bit(signal)) == 0 && !may_have_reset_itself) continue;
    now_.actions[signal] = action;
    if ((kOurs & bit(signal)) == 0 && install(signal, action) != 0) undone = false;
  }
  now_.blocked = remembered_.blocked;
  now_.stack = remembered_.stack;
  touched_ = delivery_possible_ = false;
  changed_actions_ = armed_timers_ = 0;
  return change_mask(SIG_SETMASK, remembered_mask_) == 0 && undone;
}

bool Signals::is_handled_by_program(int signal) const { return now_.actions[signal].handler > kIgnore; }

long Signals::set_action(const Call& call) {
  const int signal = call.integer(0);
  if (signal < 1 || signal >= kLimit || call[3] != kMaskSize) return -EINVAL;
  const bool is_ours = (kOurs & bit(signal)) != 0;
  Action before = now_.actions[signal];
  if (!is_ours && delivery_possible_ && (before.flags & SA_RESETHAND) != 0) {
    sys(SYS_rt_sigaction, signal, nullptr, &before, kMaskSize);
  }
  if (call[1] != 0) {
    const Action wanted = *pointer<const Action>(call[1]);
    const long result = is_ours ? 0 : install(signal, wanted);
    if (failed(result)) return result;
    now_.actions[signal] = wanted;
    changed_actions_ |= bit(signal);
    touched_ = true;
  }
  if (call[2] != 0) *pointer<Action>(call[2]) = before;
  return 0;
}

long Signals::set_mask(const Call& call) {
  if (call[3] != kMaskSize) return -EINVAL;
  const int how = call[1] != 0 ? call.integer(0) : SIG_BLOCK;
  const std::uint64_t signals = call[1] != 0 ? *pointer<const std::uint64_t>(call[1]) : 0;
  touched_ = true;
  std::uint64_t before = 0;
  const long result = change_mask(how, signals & ~kOurs, &before);
  if (failed(result)) return result;
  if (call[2] != 0) *pointer<std::uint64_t>(call[2]) = before | now_.blocked;
  if (how == SIG_SETMASK) now_.blocked = 0;
  now_.blocked = how == SIG_UNBLOCK ? now_.blocked & ~signals : now_.blocked | (signals & kOurs);
  return 0;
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
  const bool is_ours = (kOurs & bit(signal)) != 0;
  Action action = now_.actions[signal];
  if (!is_ours) sys(SYS_rt_sigaction, signal, nullptr, &action, kMaskSize);
  if (action.handler == kDefaultAction && (kIgnoredByDefault & bit(signal)) == 0) {
    const bool blocked = ((current_mask() | now_.blocked) & bit(signal)) != 0;
    if (blocked || (kStopping & bit(signal)) != 0) give_up();
    crash(signal);
  }
  if (is_ours) give_up();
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
  if (program_stack_ == nullptr) return;
  prepare_for_kernel(program_stack_->start, program_stack_->end - program_stack_->start);
}

}  // namespace beagle::runtime
