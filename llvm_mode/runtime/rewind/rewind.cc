// The life of a rewinding looper: the prefix, the snapshot, and then one run after another.

#include "llvm_mode/runtime/rewind/rewind.h"

#include <sys/mman.h>

#include <cerrno>

#include "base/wire/options.h"
#include "llvm_mode/runtime/batch_cursor.h"
#include "llvm_mode/runtime/features.h"
#include "llvm_mode/runtime/rewind/entry.h"
#include "llvm_mode/runtime/rewind/guard.h"
#include "llvm_mode/runtime/rewind/patcher.h"
#include "llvm_mode/runtime/rewind/process.h"
#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/rewind/scratch.h"
#include "llvm_mode/runtime/rewind/unseen_output.h"

namespace beagle::runtime {
namespace {

struct Looper {
  /// The program's signal handlers run here too, if they interrupt a system call.
  alignas(kPageSize) std::uint8_t stack[1U << 20];
  std::uint8_t signal_stack[64U << 10];

  const Connection* fuzzer;
  bool has_snapshot;
  /// The system call being handled.
  const Registers* current;
  Registers first_call;
  FloatingPointState floating_point;
  BatchCursor cursor;
  Input head;
  Patcher patcher;
  Process process;
  ScratchFiles scratch_files;
};

/// Set before the fork and never changed, so it does no harm that the pointer is in the snapshot.
Looper* looper;

[[noreturn]] void start_run() {
  const Input test = looper->cursor.next(*looper->fuzzer);
  const std::uint32_t head =
      looper->fuzzer->orders->takes_options ? wire::head_size(test.data, test.size) : 0;
  looper->head = {test.data, head};
  looper->process.files.paths.begin_run({test.data + head, test.size - head});
  looper->floating_point.load();
  beagle_call_again(&looper->first_call);
}

[[noreturn]] void end_run(wire::Ending ending, int signal) {
  const Files& files = looper->process.files;
  if (files.changed_another()) looper->fuzzer->report->habits |= wire::kChangesFiles;
  // Some counters are in the program's own memory.
  if (ending != wire::Ending::kGaveUp && publish_features != nullptr) publish_features(*looper->fuzzer);
  const char* const scratch = looper->fuzzer->orders->scratch_folder;
  const bool undone = looper->process.undo() && (*scratch == '\0' || !files.paths.have_changed() ||
                                                 looper->scratch_files.undo(scratch));
  looper->cursor.finish_run(*looper->fuzzer, ending, signal);
  if (undone) start_run();
  looper->cursor.retire();
  exit_process(0);
}

[[noreturn]] void give_up_after_fault(int /*signal*/) {
  looper->fuzzer->report->obstacle = wire::kNoSystemCall;
  end_run(wire::Ending::kGaveUp, 0);
}

void on_trapped_call(std::uintptr_t resume, ucontext_t& context) {
  greg_t* const registers = context.uc_mcontext.gregs;
  if (looper->has_snapshot) {
    wire::RewindReport& report = looper->fuzzer->report->rewind;
    // libc's calls that start and end a thread cannot be patched, and cost little beside the thread.
    const greg_t number = registers[REG_RAX];
    if (number != SYS_clone && number != SYS_clone3 && number != SYS_exit) ++report.trapped_calls;
    report.last_trapped = static_cast<std::int32_t>(registers[REG_RAX]);
    if (!looper->process.mappings.is_absent(resume))
      resume = looper->patcher.patch(looper->process.regions, resume, registers[REG_RAX]);
  }
  registers[REG_RCX] = static_cast<greg_t>(resume);
  registers[REG_RIP] = reinterpret_cast<greg_t>(beagle_call_entry);
}

void on_signal(int signal, siginfo_t* info, void* raw_context) {
  constexpr greg_t kWriteFault = 2;
  auto& context = *static_cast<ucontext_t*>(raw_context);
  const greg_t* const registers = context.uc_mcontext.gregs;
  if (const std::uintptr_t resume = trapped_call(*info, context); resume != 0) {
    return on_trapped_call(resume, context);
  }
  // The fuzzer gives the input to a fresh process when a looper dies.
  if (!looper->has_snapshot) exit_process(1);

  Process& process = looper->process;
  const bool is_refused_write =
      signal == SIGSEGV && info->si_code == SEGV_ACCERR && (registers[REG_ERR] & kWriteFault) != 0;
  const int protection =
      is_refused_write ? process.protection_to_restore(address_of(info->si_addr)) : PROT_NONE;
  if (protection != PROT_NONE && process.snapshot.open_page(address_of(info->si_addr), protection)) {
    return will_retry(static_cast<std::uintptr_t>(registers[REG_RIP]));
  }
  // A fault in the runtime is a bad pointer that the kernel would have refused politely.
  const bool is_crash = protection == PROT_NONE && signal != SIGSYS &&
                        !on_runtime_stack(static_cast<std::uintptr_t>(registers[REG_RSP])) &&
                        !process.signals.is_handled_by_program(signal);
  divert(context, is_crash ? crash : give_up_after_fault, signal);
}

}  // namespace

long Call::make() const {
  const long result = beagle_system_call(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                                         arguments[5], number);
  // The pointer may be good, and only its page closed.
  if (result == -EFAULT && !in_prefix()) give_up();
  return result;
}

bool in_prefix() { return !looper->has_snapshot; }

void leave_prefix() {
  if (looper->has_snapshot) return;
  looper->floating_point.save();
  copy_bytes(&looper->first_call, looper->current, sizeof(Registers));
  looper->cursor.keep_prefix_coverage(*looper->fuzzer);
  // What cannot be listed is not spared.
  if (const char* const scratch = looper->fuzzer->orders->scratch_folder; *scratch != '\0')
    static_cast<void>(looper->scratch_files.remember(scratch));
  if (!looper->process.remember(address_of(looper), looper->first_call.stack_pointer)) exit_process(1);
  // Now, since a later patch could overwrite the instruction that every run returns to.
  Registers& first = looper->first_call;
  first.return_address =
      looper->patcher.patch(looper->process.regions, first.return_address, first.accumulator);
  looper->has_snapshot = true;
  looper->fuzzer->report_warm();
  start_run();
}

void leave_prefix_to_act() {
  if (!looper->fuzzer->orders->shares_start_up) leave_prefix();
}

void give_up() {
  leave_prefix();
  looper->fuzzer->report->obstacle = static_cast<std::int32_t>(looper->current->accumulator);
  const long* given = looper->current->arguments;
  for (std::uint32_t& argument : looper->fuzzer->report->rewind.obstacle_arguments)
    argument = static_cast<std::uint32_t>(*given++);
  end_run(wire::Ending::kGaveUp, 0);
}

void crash(int signal) { end_run(wire::Ending::kCrashed, signal); }

void exit_run(int code) {
  leave_prefix();
  end_run(code == looper->fuzzer->orders->setup.crash_exit_code ? wire::Ending::kCrashed
                                                                : wire::Ending::kReturned,
          0);
}

bool reserve_rewind() {
  // A closed page on each side keeps the kernel from merging this with a mapping of the program's.
  auto* const memory = static_cast<std::uint8_t*>(map_own_memory(sizeof(Looper) + 2 * kPageSize, PROT_NONE));
  if (memory == nullptr) return false;
  looper = pointer<Looper>(memory + kPageSize);
  // Huge pages would make every new looper clear megabytes that it never uses.
  sys(SYS_madvise, looper, sizeof(Looper), MADV_NOHUGEPAGE);
  return sys(SYS_mprotect, looper, sizeof(Looper), PROT_READ | PROT_WRITE) == 0;
}

bool is_rewinding() { return looper != nullptr && looper->fuzzer != nullptr; }

Input rewound_input() {
  long number = kBeginRun;
  asm volatile("syscall; cmp $-4096, %%rax" : "+a"(number) : : "rcx", "r11", "cc", "memory");
  const MemoryFile& input = looper->process.files.paths.input();
  return {input.data, static_cast<std::uint32_t>(input.status.st_size)};
}

Input rewound_head() {
  static_cast<void>(rewound_input());
  return looper->head;
}

void start_rewinding(const Connection& fuzzer) {
  looper->fuzzer = &fuzzer;
  fuzzer.report->rewind.is_filled = 1;
  set_runtime_stack(address_of(looper->stack), address_of(looper->stack + sizeof looper->stack));
  Process& process = looper->process;
  process.id = sys(SYS_getpid);
  process.is_sandboxed = fuzzer.orders->scratch_folder[0] != '\0';
  process.threads.start(process.id);
  Files& files = process.files;
  if (!files.paths.start(fuzzer.orders->setup) || !files.descriptors.start(files.paths)) exit_process(1);
  if (!process.signals.start(on_signal, {looper->signal_stack, 0, sizeof looper->signal_stack}))
    exit_process(1);
  if (raise_guard()) return;
  fuzzer.report->obstacle = SYS_seccomp;
  exit_process(1);
}

}  // namespace beagle::runtime

void beagle_handle_call(beagle::runtime::Registers* registers) {
  using beagle::runtime::looper;
  const long* const given = registers->arguments;
  const beagle::runtime::Registers* const interrupted = looper->current;
  looper->current = registers;
  beagle::runtime::Process& process = looper->process;
  registers->accumulator = process.handle(
      {registers->accumulator, {given[0], given[1], given[2], given[3], given[4], given[5]}}, *registers);
  // Every run begins with a call.
  if (looper->has_snapshot)
    name_unseen_streams(process.files.descriptors, looper->fuzzer->orders->skips_output);
  if (process.threads.any_started()) {
    looper->fuzzer->report->habits |= beagle::wire::kTakesTurns;
    process.threads.pass_turn(*registers, process.signals);
  }
  looper->current = interrupted;
}
