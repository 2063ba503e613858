// The fork point. The process that reaches it stays there for good, and its children run the program.

#include "llvm_mode/runtime/server.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/wire/module.h"
#include "llvm_mode/runtime/afl_host.h"
#include "llvm_mode/runtime/batch_cursor.h"
#include "llvm_mode/runtime/comparisons.h"
#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/crash_stack.h"
#include "llvm_mode/runtime/fork_server.h"
#include "llvm_mode/runtime/harness.h"
#include "llvm_mode/runtime/rewind/rewind.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

bool past_fork_point;
bool persistent_worker;

bool has_threads() {
  struct stat tasks;
  // A folder has two links, and one more for each folder in it.
  return sys(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) == 0 && tasks.st_nlink > 3;
}

/// A child starts with none of the map's pages. Reading one brings in its neighbours too; writing does not.
void fault_in_map(const Connection& fuzzer) {
  constexpr std::uint32_t kFaultAround = 64U << 10;
  const volatile std::uint8_t* const counters = fuzzer.coverage->counters;
  const std::uint32_t edges = fuzzer.edge_count();
  for (std::uint32_t edge = 0; edge < edges; edge += kFaultAround) static_cast<void>(counters[edge]);
  if (edges > 0) static_cast<void>(counters[edges - 1]);
}

void become_child(const Connection& fuzzer) {
  const wire::WorkerKind kind = fuzzer.orders->setup.worker;
  std::uint32_t traits = 0;
  if (has_threads()) traits |= wire::kHasThreads;
  if (has_custom_mutator()) traits |= wire::kHasMutator;
  // Reserved for all children, so that both kinds get the same addresses from mmap.
  if (kind != wire::WorkerKind::kNone && !BatchCursor::reserve()) exit_process(1);
  if (kind == wire::WorkerKind::kRewind && reserve_rewind()) traits |= wire::kCanRewind;
  const bool worker = serve_forks(traits, kind != wire::WorkerKind::kNone);

  fault_in_map(fuzzer);
  if (!worker) return;
  if (kind == wire::WorkerKind::kPersistent) {
    persistent_worker = true;
  } else {
    start_rewinding(fuzzer);
  }
}

void reach(wire::ForkPoint point) {
  const Connection* const fuzzer = connection();
  if (fuzzer == nullptr && AflHost::get() != nullptr) AflHost::get()->reach(point);
  if (fuzzer == nullptr || past_fork_point) return;
  const wire::ForkPoint wanted = fuzzer->orders->setup.fork_point;
  if (wanted != point && wanted != wire::ForkPoint::kNone) return;
  past_fork_point = true;
  if (wanted == point) become_child(*fuzzer);
  if (fuzzer->orders->record_stack) record_stack_on_crash();
  if (fuzzer->orders->log_comparisons) log_comparisons(fuzzer->report->comparisons);
}

// The runtime is last on the link line, so the program's own constructors have run by now.
[[gnu::constructor]] void before_main() { reach(wire::ForkPoint::kBeforeMain); }

}  // namespace

bool is_persistent_worker() { return persistent_worker; }

}  // namespace beagle::runtime

[[gnu::visibility("default")]] void __afl_manual_init() {
  beagle::runtime::reach(beagle::wire::ForkPoint::kDeferred);
}
