#include "qemu_mode/plugin/life.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/system.h"
#include "qemu_mode/plugin/edges.h"

namespace beagle::qemu::life {
namespace {

wire::Emulation* shared;
int threads;
bool running;

/// Connecting closes the descriptors, and the shim has yet to connect.
bool connect_before_shim() {
  constexpr int kFds[] = {wire::kOrdersFd, wire::kSeenFd, wire::kReportFd, wire::kCoverageFd};
  int copies[4];
  for (int index = 0; index < 4; ++index) copies[index] = ::dup(kFds[index]);
  bool connected = runtime::connection() != nullptr;
  for (int index = 0; index < 4; ++index) {
    connected &= ::dup2(copies[index], kFds[index]) >= 0;
    ::close(copies[index]);
  }
  return connected;
}

/// Under any limit but 0, QEMU leaves a file for each crash. The kernel ignores that one if it pipes its
/// cores.
bool forbid_cores() {
  const rlimit none{};
  return ::setrlimit(RLIMIT_CORE, &none) == 0 && ::prctl(PR_SET_DUMPABLE, 0) == 0;
}

bool limit_growth(std::uint64_t bytes) {
  char pages[32] = {};
  const int fd = ::open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  const bool known = ::read(fd, pages, sizeof pages - 1) > 0;
  ::close(fd);
  rlimit limit{};
  if (!known || ::getrlimit(RLIMIT_AS, &limit) != 0) return false;
  const std::uint64_t used = std::strtoull(pages, nullptr, 10) * static_cast<std::uint64_t>(::getpagesize());
  limit.rlim_cur = runtime::smaller<rlim_t>(used + kQemuGrowth + bytes, limit.rlim_max);
  return ::setrlimit(RLIMIT_AS, &limit) == 0;
}

}  // namespace

bool connect() {
  shared = static_cast<wire::Emulation*>(
      runtime::map_own_memory(sizeof *shared, PROT_READ | PROT_WRITE, wire::kEmulationFd));
  if (shared == nullptr || ::close(wire::kEmulationFd) != 0 || !forbid_cores()) return false;
  shared->translations = 0;
  if (shared->record_last_blocks) return true;
  return shared->has_shim ? connect_before_shim() : runtime::connection() != nullptr;
}

wire::Emulation& emulation() { return *shared; }

void thread_started() { __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED); }

void thread_ended() { __atomic_sub_fetch(&threads, 1, __ATOMIC_RELAXED); }

std::uint32_t reach_fork_point() {
  if (shared->memory_limit != 0 && !limit_growth(shared->memory_limit)) runtime::exit_process(1);
  return __atomic_load_n(&threads, __ATOMIC_RELAXED) > 1 ? wire::kHasThreads : 0;
}

void begin_running() {
  running = true;
  edges::start_counting();
}

bool is_running() { return running; }

}  // namespace beagle::qemu::life
