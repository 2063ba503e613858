// The guard of a looper under QEMU, which refuses a guest's seccomp filter. Each system call that an earlier
// child was seen to make becomes an illegal instruction of the same size. At any other, the plugin ends the
// looper before the call is made.

#include "llvm_mode/runtime/rewind/guard.h"

#include <sys/mman.h>

#include "qemu_mode/shim/ask.h"

extern "C" [[gnu::visibility("hidden")]] const char beagle_system_call_return[];

namespace beagle::runtime {
namespace {

using qemu::ask;
using qemu::Request;

constexpr std::uint8_t kIllegalInstruction[] = {0x0f, 0x0b};
constexpr std::uintptr_t kInstructionSize = sizeof kIllegalInstruction;

/// Where the instructions end.
std::uintptr_t sites[qemu::kMaxCallSites];
std::uint32_t site_count;

bool set_trap(std::uintptr_t site) {
  const std::uintptr_t start = page_floor(site - kInstructionSize);
  const std::uintptr_t length = page_ceiling(site) - start;
  if (sys(SYS_mprotect, start, length, PROT_READ | PROT_WRITE) != 0) return false;
  copy_bytes(pointer(site - kInstructionSize), kIllegalInstruction, kInstructionSize);
  return sys(SYS_mprotect, start, length, PROT_READ | PROT_EXEC) == 0;
}

}  // namespace

bool raise_guard() {
  while (const std::uintptr_t site = ask(Request::kCallSite, site_count)) {
    if (!set_trap(site)) return false;
    sites[site_count++] = site;
  }
  ask(Request::kRaiseGuard, address_of(beagle_system_call_return));
  return true;
}

std::uintptr_t trapped_call(const siginfo_t& info, const ucontext_t& context) {
  if (info.si_signo != SIGILL) return 0;
  const std::uintptr_t site =
      static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RIP]) + kInstructionSize;
  for (std::uint32_t index = 0; index < site_count; ++index) {
    if (sites[index] == site) return site;
  }
  return 0;
}

bool can_take_turns() { return false; }

bool may_move_call(std::uintptr_t resume) { return ask(Request::kIsCovered, resume) == 0; }

void will_retry(std::uintptr_t address) { ask(Request::kWillRetry, address); }

}  // namespace beagle::runtime
