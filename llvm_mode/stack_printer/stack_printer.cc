// Prints the stack of a program that crashes, whoever compiled it: see base/wire/stack_printer.h. The heap
// may be corrupt by then, so nothing here allocates.

#include "base/wire/stack_printer.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <cstdint>
#include <initializer_list>

extern "C" {
/// sigaction() itself goes to a sanitizer, which may refuse.
int __sigaction(int signal, const struct sigaction* action, struct sigaction* old) noexcept;
[[gnu::weak, gnu::visibility("default")]] void __msan_init();
/// Every sanitizer has it.
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_set_death_callback(void (*)());

/// Only GCC's shared runtime gets here, just before it writes a report to standard error and ends the
/// program.
[[gnu::visibility("default")]] void __ubsan_on_report() {
  syscall(SYS_dup3, beagle::wire::kStackFd, STDERR_FILENO, 0);
}
}

namespace beagle::stack_printer {
namespace {

using wire::Access;

constexpr std::uintptr_t kMaxFrames = 256;

/// The crash may be an overflow of the usual stack.
char signal_stack[128U << 10];
char program_path[4096];
/// The handlers that a sanitizer had set.
void (*reporters[NSIG])(int, siginfo_t*, void*);

/// Goes straight to the kernel, past a sanitizer's interceptors. A failure costs the stack only.
void print(const char* text) {
  const volatile char* end = text;
  while (*end != '\0') ++end;
  syscall(SYS_write, wire::kStackFd, text, end - text);
}

void print(const char* label, std::uintptr_t number) {
  char digits[2 * sizeof number + 1];
  char* first = &digits[2 * sizeof number];
  *first = '\0';
  do {
    *--first = "0123456789abcdef"[number % 16];
  } while ((number /= 16) != 0);
  print(label);
  print("0x");
  print(first);
}

struct Place {
  std::uintptr_t address;
  /// Null if no loaded file holds the address.
  const char* file = nullptr;
};

Place place_of(std::uintptr_t address) {
  Place result{address};
  const auto search = [](dl_phdr_info* file, std::size_t, void* context) {
    auto& place = *static_cast<Place*>(context);
    const std::uintptr_t offset = place.address - file->dlpi_addr;
    for (auto* segment = file->dlpi_phdr; segment != file->dlpi_phdr + file->dlpi_phnum; ++segment) {
      if ((segment->p_flags & PF_X) == 0 || offset - segment->p_vaddr >= segment->p_memsz) continue;
      place = {offset, file->dlpi_name[0] != '\0' ? file->dlpi_name : program_path};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(search, &result);
  return result;
}

/// Frames are printed one by one, since a smashed stack can crash the unwinder.
_Unwind_Reason_Code print_frame(_Unwind_Context* frame, void* context) {
  auto& printed = *static_cast<std::uintptr_t*>(context);
  int interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
  if (printed == 0 && interrupted == 0) return _URC_NO_REASON;  // Still within the handler.
  const Place place = place_of(interrupted != 0 ? address : address - 1);
  if (place.file == nullptr) return _URC_END_OF_STACK;
  print("#", printed);
  print(" (");
  print(place.file);
  print("+", place.address);
  print(")\n");
  return ++printed < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

#if defined(__x86_64__)
std::uintptr_t stack_pointer(const mcontext_t& state) {
  return static_cast<std::uintptr_t>(state.gregs[REG_RSP]);
}

/// The processor refuses to go to an address that no page could have, and stays at the call or jump.
bool refused_jump(const mcontext_t& state) {
  constexpr greg_t kProtectionFault = 13;
  if (state.gregs[REG_TRAPNO] != kProtectionFault) return false;
  const auto* code = reinterpret_cast<const std::uint8_t*>(state.gregs[REG_RIP]);
  while (*code == 0x3e || (*code & 0xf0) == 0x40) ++code;  // Prefixes.
  return code[0] == 0xff && ((code[1] & 0x38) == 0x10 || (code[1] & 0x38) == 0x20);
}

Access access_of(const mcontext_t& state) {
  constexpr greg_t kPageFault = 14;
  if (refused_jump(state)) return Access::kJump;
  if (state.gregs[REG_TRAPNO] != kPageFault) return Access::kUnknown;
  const greg_t error = state.gregs[REG_ERR];
  return (error & 16) != 0 ? Access::kJump : (error & 2) != 0 ? Access::kWrite : Access::kRead;
}

/// After a call through a bad pointer, the unwinder can only start from the caller.
void return_to_caller(mcontext_t& state) {
  if (refused_jump(state)) return;
  state.gregs[REG_RIP] = *reinterpret_cast<greg_t*>(state.gregs[REG_RSP]) - 1;
  state.gregs[REG_RSP] += 8;
}
#else
std::uintptr_t stack_pointer(const mcontext_t& state) { return state.sp; }
Access access_of(const mcontext_t&) { return Access::kUnknown; }
void return_to_caller(mcontext_t&) {}
#endif

void on_signal(int signal, siginfo_t* info, void* context) {
  const int programs_errno = errno;
  mcontext_t& state = static_cast<ucontext_t*>(context)->uc_mcontext;
  const bool fault = signal == SIGSEGV && info->si_code > 0;
  const Access access = fault ? access_of(state) : Access::kUnknown;
  print("signal ", static_cast<std::uintptr_t>(signal));
  print(" code ", static_cast<std::uint32_t>(info->si_code));
  print(" address ", reinterpret_cast<std::uintptr_t>(info->si_addr));
  print(" write ", static_cast<std::uintptr_t>(access));
  print(" sp ", stack_pointer(state));
  print("\n");
  if (access == Access::kJump) return_to_caller(state);
  std::uintptr_t printed = 0;
  _Unwind_Backtrace(print_frame, &printed);
  print("end\n");
  // A sanitizer says more, but crashes in turn when there is no code at the address.
  if (reporters[signal] != nullptr && access != Access::kJump) reporters[signal](signal, info, context);
  if (signal != wire::kSampleSignal) syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), signal);
  errno = programs_errno;
}

ino_t standard_error() {
  struct stat status {};
  return syscall(SYS_fstat, STDERR_FILENO, &status) == 0 ? status.st_ino : 0;
}

ino_t first_standard_error;

/// A checking build lives on after its reports, and comes to its destructors.
[[gnu::destructor]] void on_sanitizers_death() {
  if (standard_error() != first_standard_error) print("silenced\n");
}

bool is_sanitizers(const struct sigaction& action) {
  const char* const file = place_of(reinterpret_cast<std::uintptr_t>(action.sa_sigaction)).file;
  return file != nullptr &&
         file == place_of(reinterpret_cast<std::uintptr_t>(__sanitizer_set_death_callback)).file;
}

/// A sanitizer has set its handlers by now, and these go in front of them. Those of a library stay.
[[gnu::constructor]] void install() {
  if (__msan_init != nullptr) __msan_init();  // This one would start later, and replace them.
  syscall(SYS_readlinkat, -1, "/proc/self/exe", program_path, sizeof program_path - 1);
  const stack_t stack{signal_stack, 0, sizeof signal_stack};
  stack_t present{};
  if (syscall(SYS_sigaltstack, nullptr, &present) == 0 && (present.ss_flags & SS_DISABLE) != 0) {
    syscall(SYS_sigaltstack, &stack, nullptr);
  }
  static struct sigaction action;
  action.sa_sigaction = on_signal;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, wire::kSampleSignal}) {
    struct sigaction old {};
    if (__sigaction(signal, nullptr, &old) != 0 || (old.sa_handler != SIG_DFL && !is_sanitizers(old)))
      continue;
    if (old.sa_handler != SIG_DFL && signal != SIGABRT) reporters[signal] = old.sa_sigaction;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK |
                      (signal == wire::kSampleSignal ? SA_RESTART : static_cast<int>(SA_RESETHAND));
    __sigaction(signal, &action, nullptr);
  }
  first_standard_error = standard_error();
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(on_sanitizers_death);
  // A program that this one starts may have a file of its own under that number.
  if (syscall(SYS_fcntl, wire::kStackFd, F_GETPIPE_SZ) > 0) print("started\n");
}

}  // namespace
}  // namespace beagle::stack_printer
