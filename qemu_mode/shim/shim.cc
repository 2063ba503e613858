// Preloaded into the guest, to put a fork point before its main(). The servers and the rewinding looper are
// those of an instrumented program.

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <cstdlib>

#include "base/wire/qemu.h"
#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/fork_server.h"
#include "llvm_mode/runtime/rewind/rewind.h"
#include "qemu_mode/shim/ask.h"
#include "qemu_mode/shim/warming.h"

namespace beagle::qemu {
namespace {

using Main = int (*)(int, char**, char**);

Main programs_main;

/// The programs that the guest starts must not load the shim. It is first in the list, with a colon after it.
void leave_environment() {
  runtime::sys(SYS_close, wire::kShimFd);
  char* list = std::getenv("LD_PRELOAD");
  if (list == nullptr) return;
  const char* rest = list;
  while (*rest != '\0' && *rest++ != ':') {
  }
  while ((*list++ = *rest++) != '\0') {
  }
}

int announce_code(dl_phdr_info* file, std::size_t /*size*/, void* /*context*/) {
  const auto own_code = reinterpret_cast<std::uintptr_t>(announce_code);
  for (int index = 0; index < file->dlpi_phnum; ++index) {
    const auto& segment = file->dlpi_phdr[index];
    const std::uintptr_t start = file->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && segment.p_flags == (PF_R | PF_X) &&
        own_code - start >= segment.p_memsz) {
      ask(Request::kAddCode, start, start + segment.p_memsz);
    }
  }
  return 0;
}

/// QEMU maps the whole stack at once, and a run that expects a signal would have all of it restored. Shared
/// memory is not in a snapshot, so this leaves in as much as a kernel's stack starts with.
void exclude_deep_stack() {
  constexpr std::uintptr_t kKept = 132U << 10;
  const std::uintptr_t here = runtime::address_of(__builtin_frame_address(0));
  const std::uintptr_t start = ask(Request::kMappingStart, here);
  if (here - start < 2 * kKept) return;
  if (runtime::failed(runtime::sys(SYS_mmap, start, runtime::page_floor(here - kKept) - start,
                                   PROT_READ | PROT_WRITE,
                                   MAP_FIXED | MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    runtime::exit_process(1);
  }
}

void become_child(const runtime::Connection& fuzzer) {
  dl_iterate_phdr(announce_code, nullptr);
  const bool rewinding =
      fuzzer.orders->setup.looper == wire::LooperKind::kRewind && runtime::reserve_rewind();
  const bool warming = warming_works();
  const auto traits = static_cast<std::uint32_t>(ask(Request::kReachForkPoint)) |
                      (rewinding ? wire::kCanRewind : 0) | (warming ? 0 : wire::kStaysCold);
  const bool looper = runtime::serve_forks(traits, rewinding, warming ? warm_cache : nullptr);
  ask(Request::kBeginChild);
  if (!looper) return;
  exclude_deep_stack();
  runtime::start_rewinding(fuzzer);
}

int enter_main(int argc, char** argv, char** environment) {
  // Connecting makes the guest's first shared mapping, at which QEMU drops its translations. A child's would
  // undo the warming.
  if (const runtime::Connection* const fuzzer = runtime::connection()) become_child(*fuzzer);
  return programs_main(argc, argv, environment);
}

}  // namespace
}  // namespace beagle::qemu

extern "C" [[gnu::visibility("default")]] int __libc_start_main(beagle::qemu::Main main, int argc,
                                                                char** argv, void* init, void* fini,
                                                                void* loader_fini, void* stack_end) {
  const auto real = reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  if (real == nullptr) beagle::runtime::exit_process(1);
  beagle::qemu::leave_environment();
  beagle::qemu::programs_main = main;
  return real(beagle::qemu::enter_main, argc, argv, init, fini, loader_fini, stack_end);
}
