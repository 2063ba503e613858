#include "llvm_mode/runtime/afl_host.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/wire/afl.h"
#include "base/wire/module.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

namespace afl = wire::afl;

constexpr wire::ServerFds kFds = wire::kFreshServer;

AflHost host;
bool tried;

/// Attaches the segment whose id is in `variable`. Gives null if there is none.
std::uint8_t* attach(const char* variable, std::size_t& size) {
  const char* digits = std::getenv(variable);
  if (digits == nullptr) return nullptr;
  long id = 0;
  for (; *digits >= '0' && *digits <= '9'; ++digits) id = id * 10 + (*digits - '0');
  shmid_ds status;
  if (*digits != '\0' || sys(SYS_shmctl, id, IPC_STAT, &status) != 0) return nullptr;
  size = status.shm_segsz;
  const long address = sys(SYS_shmat, id, nullptr, 0);
  return failed(address) ? nullptr : pointer(address);
}

std::uint32_t wait_for(long child, int options) {
  std::uint32_t status = 0;
  long result = -EINTR;
  while (result == -EINTR) result = sys(SYS_wait4, child, &status, options, nullptr);
  if (failed(result)) exit_process(1);
  return status;
}

}  // namespace

AflHost* AflHost::get() {
  if (!tried) {
    tried = true;
    std::size_t size = 0;
    host.map_ = attach(afl::kMapVariable, size);
    host.capacity_ = static_cast<std::uint32_t>(smaller<std::size_t>(size, afl::kLargestOptionMapSize));
    host.size_ = 1;  // Their tools treat the first byte as a sign of life, and not as an edge.
    if (host.map_ != nullptr) host.map_[0] = 1;
  }
  return host.map_ != nullptr ? &host : nullptr;
}

std::uint8_t* AflHost::place(std::uint64_t key, std::uint32_t edges) {
  if (!past_fork_point_ && edges <= capacity_ - size_) return map_ + (size_ += edges) - edges;
  // The map cannot grow, so the module shares counters with others, the same ones in every process.
  const std::uint32_t room = past_fork_point_ ? size_ : capacity_;
  if (edges >= room) return nullptr;
  size_ = room;
  return map_ + 1 + (key >> 32) % (room - edges);
}

bool AflHost::is_fuzzing() const { return serving_ || sys(SYS_fcntl, kFds.status, F_GETFD) >= 0; }

void AflHost::reach(wire::ForkPoint point) {
  const bool deferred = std::getenv(afl::kDeferredVariable) != nullptr;
  if (past_fork_point_ || deferred != (point == wire::ForkPoint::kDeferred)) return;
  past_fork_point_ = true;
  // No smaller than the map that every AFL has, which leaves libraries opened later some room of their own.
  size_ = smaller(size_ < afl::kClassicMapSize ? afl::kClassicMapSize : size_, capacity_);
  const int programs_errno = errno;
  std::uint32_t command = 0;
  if (is_fuzzing() && greet(command)) serve(command);
  errno = programs_errno;
  map_[0] = 1;
}

// Classic AFL ignores this word, and every AFL++ understands it.
bool AflHost::greet(std::uint32_t& first_command) {
  std::size_t size = 0;
  const std::uint8_t* const input =
      __afl_sharedmem_fuzzing != 0 ? attach(afl::kInputVariable, size) : nullptr;
  const std::uint32_t offer = input != nullptr ? afl::kOptionSharedInput : 0;
  if (!write_word(kFds.status, afl::kHasOptions | afl::encode_map_size(size_) | offer)) return false;
  if (!read_word(kFds.control, first_command)) exit_process(0);
  if (offer == 0 || !afl::has_all(first_command, afl::kHasOptions)) return true;
  if ((first_command & offer) != 0) shared_input_ = input;
  if (!read_word(kFds.control, first_command)) exit_process(0);
  return true;
}

// A command is not zero if the fuzzer has killed the last child.
void AflHost::serve(std::uint32_t command) {
  serving_ = true;
  persistent_ = std::getenv(afl::kPersistentVariable) != nullptr;
  pid_t child = 0;
  bool paused = false;
  do {
    if (paused && command != 0) wait_for(child, 0);
    if (paused && command == 0) {
      sys(SYS_kill, child, SIGCONT);
    } else if ((child = static_cast<pid_t>(fork_process())) <= 0) {
      if (child < 0) exit_process(1);
      sys(SYS_close, kFds.control);
      sys(SYS_close, kFds.status);
      return;
    }
    if (!write_word(kFds.status, static_cast<std::uint32_t>(child))) break;
    const std::uint32_t status = wait_for(child, persistent_ ? WUNTRACED : 0);
    paused = WIFSTOPPED(status);
    if (!write_word(kFds.status, status)) break;
  } while (read_word(kFds.control, command));
  if (paused) sys(SYS_kill, child, SIGKILL);
  exit_process(0);
}

bool AflHost::next_round(std::uint64_t limit) {
  const std::uint64_t done = rounds_++;
  if (done == 0) {
    clear_coverage();
    return true;
  }
  if (persistent_ && done < limit) {
    sys(SYS_kill, sys(SYS_getpid), SIGSTOP);
    map_[0] = 1;
    return true;
  }
  // The code after the loop is no input's doing. If this fails, it is counted all the same.
  sys(SYS_mmap, map_, size_, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return false;
}

Input AflHost::shared_input() const {
  const std::uint32_t size = *pointer<const std::uint32_t>(shared_input_);
  return {shared_input_ + sizeof size, smaller(size, wire::kMaxInputSize)};
}

void AflHost::clear_coverage() const { zero_bytes(map_ + 1, size_ - 1); }

}  // namespace beagle::runtime
