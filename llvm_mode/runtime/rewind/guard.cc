#include "llvm_mode/runtime/rewind/guard.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "llvm_mode/runtime/system.h"

extern "C" [[gnu::visibility("hidden")]] const char beagle_system_call_return[];
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_install_malloc_and_free_hooks();

namespace beagle::runtime {

bool raise_guard() {
  const std::uintptr_t ours = address_of(beagle_system_call_return);
  constexpr std::uint32_t kCaller = offsetof(seccomp_data, instruction_pointer);
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, kCaller),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(ours), 0, 2),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, kCaller + 4),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(ours >> 32), 5, 0),
      // Returning from a signal handler needs the handler's own stack pointer, so it cannot be done for it.
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 2),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog program{sizeof rules / sizeof rules[0], rules};
  // The filter is no sandbox, so it should not switch on the kernel's slow defences against speculation.
  // gVisor, and Linux before 4.17, refuse the flag that says so.
  return sys(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         (sys(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0 ||
          sys(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0);
}

std::uintptr_t trapped_call(const siginfo_t& info, const ucontext_t& context) {
  constexpr int kRaisedBySeccomp = 1;
  const bool trapped =
      info.si_signo == SIGSYS && info.si_code == kRaisedBySeccomp && info.si_arch == AUDIT_ARCH_X86_64;
  return trapped ? static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RIP]) : 0;
}

/// A sanitizer maps and clears far more for each thread than a fork costs.
bool can_take_turns() { return __sanitizer_install_malloc_and_free_hooks == nullptr; }

// Counters that were compiled in do not depend on where code lies, or on how often it is interrupted.

bool may_move_call(std::uintptr_t /*resume*/) { return true; }

void will_retry(std::uintptr_t /*address*/) {}

}  // namespace beagle::runtime
