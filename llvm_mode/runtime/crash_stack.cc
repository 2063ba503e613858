#include "llvm_mode/runtime/crash_stack.h"

#include <sys/mman.h>

#include <csignal>

#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/modules.h"
#include "llvm_mode/runtime/system.h"

// musl has no backtrace(), and a weak reference does not take it from glibc's archive. A static program has
// the unwinder in any case.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void* __asan_get_report_pc();
[[gnu::weak, gnu::visibility("default")]] int backtrace(void** frames, int size);
[[gnu::weak, gnu::visibility("default")]] int _Unwind_Backtrace(int (*visit)(void* frame, void* context),
                                                                void* context);
[[gnu::weak, gnu::visibility("default")]] void* _Unwind_GetIP(void* frame);
[[gnu::weak, gnu::visibility("default")]] int __sigaction(int, const struct sigaction*,
                                                          struct sigaction*) noexcept;
}

namespace beagle::runtime {
namespace {

constexpr int kFatalSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};

/// The handler's own frame and the kernel's trampoline, or all of AddressSanitizer's reporting.
int frames_to_skip(void* const* frames, int depth) {
  const void* const reported = __asan_get_report_pc != nullptr ? __asan_get_report_pc() : nullptr;
  for (int index = 0; index < depth; ++index) {
    if (frames[index] == reported) return index;
  }
  return 2;
}

struct Stack {
  void* frames[wire::kMaxStackFrames];
  int depth = 0;
};

/// Gives 0 to go on.
int add_frame(void* frame, void* context) {
  Stack& stack = *static_cast<Stack*>(context);
  // The outermost frame has no caller.
  if (void* const address = _Unwind_GetIP(frame)) stack.frames[stack.depth++] = address;
  return stack.depth == wire::kMaxStackFrames ? 1 : 0;
}

void on_fatal_signal(int signal) {
  Stack stack;
  auto& [frames, depth] = stack;
  if (backtrace != nullptr) {
    depth = backtrace(frames, wire::kMaxStackFrames);
  } else if (_Unwind_Backtrace != nullptr) {
    _Unwind_Backtrace(add_frame, &stack);
  }
  wire::Report& report = *connection()->report;
  std::uint32_t written = 0;
  for (int index = frames_to_skip(frames, depth); index < depth; ++index) {
    LoadedFile file{};
    if (!find_loaded_file(address_of(frames[index]), file)) continue;
    wire::StackFrame& frame = report.stack[written++];
    frame.address = address_of(frames[index]) - file.bias;
    frame.instrumented = is_instrumented(file);
    copy_bytes(frame.library, file.name, smaller(text_length(file.name) + 1, sizeof frame.library));
  }
  report.stack_depth = written;
  sys(SYS_kill, sys(SYS_getpid), signal);
}

}  // namespace

void record_stack_on_crash() {
  // A stack of its own, since the crash may be an overflow of the usual one.
  constexpr std::size_t kStackSize = 256U << 10;
  const stack_t stack{map_own_memory(kStackSize, PROT_READ | PROT_WRITE), 0, kStackSize};
  if (stack.ss_sp == nullptr || failed(sys(SYS_sigaltstack, &stack, nullptr))) return;
  static struct sigaction action;
  action.sa_handler = on_fatal_signal;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  // A sanitizer's sigaction() refuses these signals. Failing costs the stack only.
  const auto set_action = __sigaction != nullptr ? __sigaction : sigaction;
  for (const int signal : kFatalSignals) set_action(signal, &action, nullptr);
}

}  // namespace beagle::runtime
