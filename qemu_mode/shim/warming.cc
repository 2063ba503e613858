#include "qemu_mode/shim/warming.h"

#include <sys/ucontext.h>

#include "qemu_mode/shim/ask.h"

/// In llvm_mode/runtime/rewind/signals.cc. libc's would not do: it may be the block that is to be translated.
extern "C" [[gnu::visibility("hidden")]] void beagle_signal_return();

namespace beagle::qemu {
namespace {

using runtime::sys;

/// The fuzzer is waiting for its fork, so the rest are left for the next one.
constexpr std::uint32_t kLongestTour = 16384;

/// The first block of a tour, until the handler has set out.
volatile std::uint64_t first_block;
volatile bool probe_ran;
gregset_t home;
std::uint32_t visited;

void signal_self() { sys(SYS_tgkill, sys(SYS_getpid), sys(SYS_gettid), kWarmingSignal); }

[[noreturn]] void probe() {
  probe_ran = true;
  for (;;) signal_self();
}

void on_signal(int /*signal*/, siginfo_t* /*info*/, void* context) {
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  std::uint64_t block = first_block;
  first_block = 0;
  if (block != 0) {
    runtime::copy_bytes(home, registers, sizeof home);
    visited = 0;
  } else if (!probe_ran && ++visited < kLongestTour) {
    block = ask(Request::kNextColdBlock);
  }
  if (block == 0) return runtime::copy_bytes(registers, home, sizeof home);
  ask(Request::kInterruptAt, block);
  registers[REG_RIP] = static_cast<greg_t>(block);
}

/// Visits `block`, and then those that are cold. Leaves the program's signals as they were.
bool tour_from(std::uint64_t block) {
  constexpr std::uintptr_t kHasRestorer = 0x04000000;
  constexpr std::size_t kMaskSize = 8;
  constexpr std::uint64_t kOthers = ~(std::uint64_t{1} << (kWarmingSignal - 1));
  // The kernel's struct sigaction.
  const std::uintptr_t ours[4] = {reinterpret_cast<std::uintptr_t>(on_signal), SA_SIGINFO | kHasRestorer,
                                  reinterpret_cast<std::uintptr_t>(beagle_signal_return), 0};
  std::uintptr_t programs_action[4] = {};
  std::uint64_t programs_mask = 0;
  if (sys(SYS_rt_sigaction, kWarmingSignal, ours, programs_action, kMaskSize) != 0) return false;
  const bool ready = sys(SYS_rt_sigprocmask, SIG_SETMASK, &kOthers, &programs_mask, kMaskSize) == 0;
  if (ready) {
    first_block = block;
    signal_self();
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &programs_mask, nullptr, kMaskSize);
  }
  sys(SYS_rt_sigaction, kWarmingSignal, programs_action, nullptr, kMaskSize);
  return ready && first_block == 0;
}

}  // namespace

bool warming_works() { return tour_from(reinterpret_cast<std::uintptr_t>(probe)) && !probe_ran; }

void warm_cache() {
  if (const std::uint64_t block = ask(Request::kNextColdBlock)) tour_from(block);
}

}  // namespace beagle::qemu
