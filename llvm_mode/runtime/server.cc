// The fork point. The process that reaches it stays there for good, and its children run the program.

#include "llvm_mode/runtime/server.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/wire/module.h"
#include "base/wire/options.h"
#include "llvm_mode/runtime/afl_host.h"
#include "llvm_mode/runtime/batch_cursor.h"
#include "llvm_mode/runtime/comparisons.h"
#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/crash_stack.h"
#include "llvm_mode/runtime/features.h"
#include "llvm_mode/runtime/fork_server.h"
#include "llvm_mode/runtime/harness.h"
#include "llvm_mode/runtime/marks.h"
#include "llvm_mode/runtime/options.h"
#include "llvm_mode/runtime/private_counters.h"
#include "llvm_mode/runtime/rewind/rewind.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

bool past_fork_point;
bool persistent_looper;

bool has_threads() {
  struct stat tasks;
  // A folder has two links, and one more for each folder in it.
  return sys(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) == 0 && tasks.st_nlink > 3;
}

void report_habits(const Connection& fuzzer, std::uint32_t habits) {
  __atomic_fetch_or(&fuzzer.report->habits, habits, __ATOMIC_RELAXED);
}

std::uint32_t habits_at_fork_point() {
  std::uint32_t habits = wire::kAdaptable | wire::kLogsInPlace | wire::kCanScore | wire::kKnowsSandbox;
  if (__afl_sharedmem_fuzzing != 0) habits |= wire::kSharesInput;
  if (LLVMFuzzerCustomCrossOver != nullptr) habits |= wire::kHasCrossOver | wire::kCrossesOver;
  if (watch_private_counters != nullptr && watch_private_counters()) habits |= wire::kCountsPrivately;
  struct stat input;
  if (sys(SYS_fstat, STDIN_FILENO, &input) == 0 && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)))
    habits |= wire::kStdinIsPipe;
  return habits;
}

/// A child starts with none of the map's pages. Reading one brings in its neighbours too; writing does not.
void fault_in_map(const Connection& fuzzer) {
  constexpr std::uint32_t kFaultAround = 64U << 10;
  const volatile std::uint8_t* const counters = fuzzer.coverage->counters;
  const std::uint32_t edges = fuzzer.edge_count();
  for (std::uint32_t edge = 0; edge < edges; edge += kFaultAround) static_cast<void>(counters[edge]);
  if (edges > 0) static_cast<void>(counters[edges - 1]);
}

/// Looper and fresh process leave different things on the stack. A program that reads an uninitialised
/// variable would then take different paths in them, which ends rewinding.
[[gnu::noinline]] void clear_stack() {
  volatile std::uint64_t below[2048];
  for (volatile std::uint64_t& word : below) word = 0;
}

[[gnu::noinline]] void become_child(const Connection& fuzzer) {
  const wire::LooperKind kind = fuzzer.orders->setup.looper;
  std::uint32_t traits = 0;
  if (has_threads()) traits |= wire::kHasThreads;
  if (has_custom_mutator()) traits |= wire::kHasMutator;
  // Reserved for all children, so that both kinds get the same addresses from mmap.
  if (kind != wire::LooperKind::kNone && !BatchCursor::reserve()) exit_process(1);
  if (kind == wire::LooperKind::kRewind && reserve_rewind()) traits |= wire::kCanRewind;
  const bool looper = serve_forks(traits, kind != wire::LooperKind::kNone);

  fault_in_map(fuzzer);
  if (!looper) return;
  reset_marks(fuzzer);
  if (kind == wire::LooperKind::kPersistent) {
    persistent_looper = true;
  } else {
    start_rewinding(fuzzer);
  }
}

void become_spawned_looper() {
  if (!BatchCursor::reserve()) exit_process(1);
  persistent_looper = true;
}

void reach(wire::ForkPoint point) {
  const Connection* const fuzzer = connection();
  if (fuzzer == nullptr && AflHost::get() != nullptr) AflHost::get()->reach(point);
  if (fuzzer == nullptr || past_fork_point) return;
  const wire::ForkPoint wanted = fuzzer->orders->setup.fork_point;
  if (wanted != point && wanted != wire::ForkPoint::kNone) return;
  past_fork_point = true;
  make_marks_last(*fuzzer);
  reset_features();
  report_habits(*fuzzer, habits_at_fork_point());
  if (wanted == point) {
    become_child(*fuzzer);
    if (fuzzer->orders->setup.looper == wire::LooperKind::kRewind) clear_stack();
  } else if (fuzzer->orders->spawning_looper) {
    become_spawned_looper();
  }
  if (fuzzer->orders->record_stack) record_stack_on_crash();
  follow_orders_to_score(*fuzzer);
  if (fuzzer->orders->log_comparisons) log_comparisons(fuzzer->report->comparisons);
}

// The runtime is last on the link line, so the program's own constructors have run by now.
[[gnu::constructor]] void before_main(int count, char** arguments) {
  reach(wire::ForkPoint::kBeforeMain);
  const Connection* const fuzzer = connection();
  if (fuzzer == nullptr || !fuzzer->orders->takes_options) return;
  const wire::Orders& orders = *fuzzer->orders;
  run_main_with_options(
      is_rewinding() ? rewound_head()
                     : Input{orders.fresh_input, wire::head_size(orders.fresh_input, orders.fresh_size)},
      count, arguments);
}

}  // namespace

bool is_persistent_looper() { return persistent_looper; }

void become_looper_server() {
  if (has_threads()) exit_process(0);
  serve_loopers();
  const Connection& fuzzer = *connection();
  fault_in_map(fuzzer);
  follow_orders_to_score(fuzzer);
  if (fuzzer.orders->log_comparisons) log_comparisons(fuzzer.report->comparisons);
}

}  // namespace beagle::runtime

[[gnu::visibility("default")]] void __afl_manual_init() {
  beagle::runtime::reach(beagle::wire::ForkPoint::kDeferred);
}

[[gnu::visibility("default")]] void __beagle_need_lazy_binding() {
  if (const beagle::runtime::Connection* const fuzzer = beagle::runtime::connection())
    beagle::runtime::report_habits(*fuzzer, beagle::wire::kNeedsLazyBinding);
}
