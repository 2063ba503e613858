#include "llvm_mode/runtime/rewind/threads.h"

#include <asm/prctl.h>
#include <linux/futex.h>
#include <sched.h>

#include <cerrno>
#include <ctime>

#include "llvm_mode/runtime/rewind/guard.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// Above every id that the kernel gives.
constexpr long kFirstId = 1L << 22;
constexpr std::int64_t kSecond = 1'000'000'000;
constexpr unsigned kLikePthreads = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM | CLONE_SIGHAND |
                                   CLONE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;

std::int64_t time_on(int clock) {
  timespec now{};
  sys(SYS_clock_gettime, clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

/// On CLOCK_MONOTONIC, and 0 for a null `timeout`.
std::int64_t deadline_of(long timeout, int clock, bool absolute) {
  if (timeout == 0) return 0;
  const timespec& time = *pointer<const timespec>(timeout);
  if (time.tv_sec < 0 || time.tv_nsec < 0 || time.tv_nsec >= kSecond) give_up();
  const std::int64_t given = smaller(time.tv_sec, 4 * kSecond) * kSecond + time.tv_nsec;
  const std::int64_t left = absolute ? given - time_on(clock) : given;
  return time_on(CLOCK_MONOTONIC) + (left > 0 ? left : 0);
}

}  // namespace

void Threads::start(long id) {
  now_.count = 1;
  now_.last_id = kFirstId;
  now_.threads[0].id = id;
  now_.threads[0].thread_pointer = thread_pointer();
}

void Threads::copy(Table& to, const Table& from) {
  copy_bytes(&to, &from, address_of(&from.threads[from.count]) - address_of(&from));
}

void Threads::remember() {
  copy(remembered_, now_);
  remembered_at_ = time_on(CLOCK_MONOTONIC);
}

bool Threads::undo() {
  if (!any_started()) return true;
  const std::uintptr_t left = now_.threads[now_.current].thread_pointer;
  copy(now_, remembered_);
  // A wait that the prefix began has as long to go in every run.
  for (std::uint32_t index = 0; index < now_.count; ++index) {
    Thread& thread = now_.threads[index];
    if (thread.state == State::kWaiting && thread.deadline != 0)
      thread.deadline += time_on(CLOCK_MONOTONIC) - remembered_at_;
  }
  turn_is_over_ = false;
  const std::uintptr_t wanted = now_.threads[now_.current].thread_pointer;
  return left == wanted || sys(SYS_arch_prctl, ARCH_SET_FS, wanted) == 0;
}

long Threads::clone(const Call& call, const Registers& caller, const Signals& signals) {
  if (static_cast<unsigned>(call[0]) != kLikePthreads || !can_take_turns()) give_up();
  std::uint32_t index = 1;
  while (index < now_.count && now_.threads[index].state != State::kEnded) ++index;
  if (index == kCapacity) give_up();
  if (index == now_.count) ++now_.count;
  Thread& child = now_.threads[index];
  child.floating_point.save();
  copy_bytes(&child.registers, &caller, sizeof caller);
  child.registers.accumulator = 0;
  child.registers.stack_pointer = call.word(1);
  child.signals = signals.of_new_thread();
  child.id_to_clear = pointer<int>(call[3]);
  child.thread_pointer = call.word(4);
  child.state = State::kReady;
  child.id = ++now_.last_id;
  *pointer<int>(call[2]) = static_cast<int>(child.id);
  return child.id;
}

long Threads::futex(const Call& call) {
  const int command = call.integer(1) & FUTEX_CMD_MASK;
  const bool has_bits = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
  const auto bits = has_bits ? static_cast<std::uint32_t>(call[5]) : FUTEX_BITSET_MATCH_ANY;
  const bool is_private = (call[1] & FUTEX_PRIVATE_FLAG) != 0;
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
    const long woken = wake(call.word(0), bits, call.integer(2));
    return woken > 0 || is_private ? woken : call.make();
  }
  if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || !any_started()) give_up();
  if (*pointer<const int>(call[0]) != call.integer(2)) return -EAGAIN;
  const int clock = (call[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  wait(call.word(0), bits, deadline_of(call[3], clock, has_bits));
  return 0;
}

long Threads::sleep(const Call& call) {
  const bool plain = call.number == SYS_nanosleep;
  const long time = call[plain ? 0 : 2];
  if (time == 0) return -EFAULT;
  wait(
      0, 0,
      deadline_of(time, plain ? CLOCK_MONOTONIC : call.integer(0), !plain && (call[1] & TIMER_ABSTIME) != 0));
  return 0;
}

bool Threads::exit_thread() {
  std::uint32_t alive = 0;
  for (std::uint32_t index = 0; index < now_.count; ++index)
    alive += now_.threads[index].state != State::kEnded ? 1 : 0;
  if (alive == 1) return false;
  if (now_.current == 0) give_up();  // Where its id is kept was said before the looper's time.
  Thread& own = now_.threads[now_.current];
  *own.id_to_clear = 0;
  wake(address_of(own.id_to_clear), FUTEX_BITSET_MATCH_ANY, 1);
  own.state = State::kEnded;
  turn_is_over_ = true;
  return true;
}

bool Threads::another_is_ready() const {
  for (std::uint32_t index = 0; index < now_.count; ++index) {
    if (index != now_.current && now_.threads[index].state == State::kReady) return true;
  }
  return false;
}

void Threads::wait(std::uintptr_t futex, std::uint32_t bits, std::int64_t deadline) {
  Thread& own = now_.threads[now_.current];
  own.state = State::kWaiting;
  own.futex = futex;
  own.bits = bits;
  own.deadline = deadline;
  turn_is_over_ = true;
}

long Threads::wake(std::uintptr_t futex, std::uint32_t bits, int most) {
  long woken = 0;
  for (std::uint32_t index = 0; index < now_.count && woken < most; ++index) {
    Thread& thread = now_.threads[index];
    if (thread.state != State::kWaiting || thread.futex != futex || (thread.bits & bits) == 0) continue;
    thread.state = State::kReady;
    ++woken;
  }
  return woken;
}

bool Threads::end_earliest_wait(bool idle) {
  Thread* earliest = nullptr;
  for (std::uint32_t index = 0; index < now_.count; ++index) {
    Thread& thread = now_.threads[index];
    if (thread.state != State::kWaiting || thread.deadline == 0) continue;
    if (earliest == nullptr || thread.deadline < earliest->deadline) earliest = &thread;
  }
  if (earliest == nullptr || (!idle && time_on(CLOCK_MONOTONIC) < earliest->deadline)) return false;
  const timespec until{earliest->deadline / kSecond, earliest->deadline % kSecond};
  if (idle && sys(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) != 0) exit_process(1);
  earliest->state = State::kReady;
  earliest->registers.accumulator = earliest->futex != 0 ? -ETIMEDOUT : 0;
  return true;
}

std::uint32_t Threads::next_ready() {
  // Deadlines are looked at only after a yield, or when all wait, so that the clock seldom changes a run's
  // course.
  if (now_.threads[now_.current].state == State::kReady) end_earliest_wait(false);
  do {
    for (std::uint32_t step = 1; step <= now_.count; ++step) {
      const std::uint32_t index = (now_.current + step) % now_.count;
      if (now_.threads[index].state == State::kReady) return index;
    }
  } while (end_earliest_wait(true));
  // All wait for good. The fuzzer gives the input to a fresh process, which will show the hang.
  exit_process(1);
}

void Threads::switch_thread(Registers& registers, Signals& signals) {
  turn_is_over_ = false;
  // A signal handler has interrupted the runtime, whose stack the threads share.
  if (on_runtime_stack(registers.stack_pointer)) exit_process(1);
  Thread& own = now_.threads[now_.current];
  copy_bytes(&own.registers, &registers, sizeof registers);
  const std::uint32_t index = next_ready();
  Thread& next = now_.threads[index];
  if (&next != &own) {
    own.floating_point.save();
    own.signals = signals.exchange(next.signals);
    if (sys(SYS_arch_prctl, ARCH_SET_FS, next.thread_pointer) != 0) exit_process(1);
    next.floating_point.load();
    now_.current = index;
  }
  copy_bytes(&registers, &next.registers, sizeof registers);
}

}  // namespace beagle::runtime
