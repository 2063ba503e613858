#include "llvm_mode/runtime/connection.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdlib>
#include <ctime>

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

Connection the_connection;
bool tried;

/// Programs that the target starts inherit the variable but not the descriptors, so it proves nothing.
bool fuzzer_is_listening() {
  if (std::getenv(BEAGLE_FUZZER_VARIABLE) == nullptr || !recover_descriptor(wire::kOrdersFd, O_RDONLY))
    return false;
  char signature[sizeof BEAGLE_RUNTIME_SIGNATURE];
  // Volatile, so that the text stays whole in the file, where the fuzzer looks for it.
  const char* volatile expected = BEAGLE_RUNTIME_SIGNATURE;
  return sys(SYS_pread64, wire::kOrdersFd, signature, sizeof signature, 0) == sizeof signature &&
         same_text(signature, expected);
}

template <typename Layout>
Layout* attach(int fd, int protection, std::size_t size = sizeof(Layout)) {
  if (!recover_descriptor(fd, protection == PROT_READ ? O_RDONLY : O_RDWR)) exit_process(1);
  void* const memory = map_own_memory(size, protection, fd);
  if (memory == nullptr) exit_process(1);
  sys(SYS_close, fd);
  return static_cast<Layout*>(memory);
}

}  // namespace

void Connection::clear_coverage() const {
  coverage->ticks = 0;
  zero_bytes(coverage->counters, edge_count());
}

void Connection::stop_coverage() const {
  if (failed(sys(SYS_mmap, coverage, sizeof *coverage, PROT_READ | PROT_WRITE,
                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    exit_process(0);
  }
}

void Connection::report_warm() const {
  timespec now{};
  sys(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
  __atomic_store_n(&report->warm_at_ns, now.tv_sec * 1'000'000'000 + now.tv_nsec, __ATOMIC_RELAXED);
}

const Connection* connection() {
  if (!tried) {
    tried = true;
    if (fuzzer_is_listening()) {
      the_connection.orders = attach<const wire::Orders>(wire::kOrdersFd, PROT_READ);
      the_connection.seen = attach<const std::uint8_t>(wire::kSeenFd, PROT_READ, wire::kMaxEdges);
      the_connection.report = attach<wire::Report>(wire::kReportFd, PROT_READ | PROT_WRITE);
      the_connection.coverage = attach<wire::Coverage>(wire::kCoverageFd, PROT_READ | PROT_WRITE);
    }
  }
  return the_connection.orders != nullptr ? &the_connection : nullptr;
}

}  // namespace beagle::runtime
