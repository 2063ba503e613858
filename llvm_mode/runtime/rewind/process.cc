#include "llvm_mode/runtime/rewind/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <cerrno>

#include "base/wire/network.h"
#include "llvm_mode/runtime/rewind/plain_calls.h"
#include "llvm_mode/runtime/rewind/readiness.h"

namespace beagle::runtime {
namespace {

const char* path(const Call& call, int index) { return pointer<const char>(call[index]); }

/// For a call whose first two arguments are an address and a size.
void leave_heap_alone(const Process& process, const Call& call) {
  if (process.heap.overlaps(call.word(0), call.word(0) + call.word(1))) give_up();
}

long map(Process& process, Call call) {
  const bool is_shared = (call[3] & MAP_TYPE) != MAP_PRIVATE;
  const bool is_anonymous = (call[3] & MAP_ANONYMOUS) != 0;
  // The snapshot does not cover shared memory, so each run must make its own.
  if (is_shared && (is_anonymous || (call[2] & PROT_WRITE) != 0)) leave_prefix();
  if (!in_prefix() && (call[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0) leave_heap_alone(process, call);
  if (!is_anonymous) call.arguments[4] = process.files.real(call.integer(4));
  return in_prefix() ? call.make() : process.mappings.map(process.regions, process.snapshot, call);
}

long handle_memory(Process& process, const Call& call) {
  if (in_prefix()) return call.make();
  switch (call.number) {
    case SYS_brk:
      return static_cast<long>(process.heap.move_break(process.snapshot, call.word(0)));
    case SYS_munmap:
      leave_heap_alone(process, call);
      return process.mappings.unmap(process.regions, process.snapshot, call);
    case SYS_mremap:
      leave_heap_alone(process, call);
      return process.mappings.remap(process.regions, process.snapshot, call);
    case SYS_mprotect:
      return process.mappings.protect(process.regions, process.snapshot, call);
    default:
      return process.mappings.advise(process.regions, call);
  }
}

long change_folder(Process& process, Call call) {
  if (call.number == SYS_fchdir) call.arguments[0] = process.files.real(call.integer(0));
  if (call.number == SYS_chdir) process.files.check_name(path(call, 0));
  // Files that were opened by a relative path could not be opened again from the new folder.
  if (!in_prefix()) process.files.descriptors.make_all_real(process.files.paths);
  process.files.paths.folder_will_change();
  return process.surroundings.change_folder(call);
}

long send_signal(Process& process, Call call) {
  const bool names_thread = call.number != SYS_kill;
  const int index = call.number == SYS_tgkill ? 1 : 0;
  if (call.integer(index) != (names_thread ? process.threads.current_id() : process.id)) give_up();
  call.arguments[index] = process.id;
  if (call.integer(0) != process.id) give_up();
  return process.signals.send_to_self(call, call.integer(index + 1));
}

/// A thread that is ending gives back the megabytes below its stack pointer, which nothing will read.
bool is_dropping_own_stack(const Threads& threads, const Call& call, const Registers& caller) {
  constexpr std::uintptr_t kMargin = 64U << 10;
  return threads.any_started() && call.integer(2) == MADV_DONTNEED &&
         caller.stack_pointer - (call.word(0) + call.word(1)) < kMargin;
}

/// The calls that only threads make, or that mean more to them.
long handle_for_threads(Process& process, Call call) {
  if (!process.threads.any_started()) return make_plain_call(process.files, call);
  switch (call.number) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return process.threads.sleep(call);
    case SYS_sched_getaffinity:
      call.arguments[0] = 0;
      return make_plain_call(process.files, call);
    case SYS_prctl:
      if (call.integer(0) != PR_SET_NAME) give_up();
      return 0;
    default:
      return 0;  // libc gets by without the kernel's help.
  }
}

/// Programs that may be installed set-uid drop their privileges first thing, and usually have none.
long set_identity(const Call& call, long getter, int count) {
  unsigned ids[3] = {};
  sys(getter, &ids[0], &ids[1], &ids[2]);
  for (int index = 0; index < count; ++index) {
    if (count > 1 && call.integer(index) == -1) continue;
    for (const unsigned id : ids) {
      if (id != static_cast<unsigned>(call[index])) give_up();
    }
  }
  return 0;
}

long resource_limit(Descriptors& descriptors, const Call& call) {
  const bool changes = call.number == SYS_setrlimit || call[2] != 0;
  if (changes && !in_prefix()) give_up();
  if (call.number == SYS_prlimit64) prepare_for_kernel(call.word(3), sizeof(rlimit));
  const long result = call.make();
  if (changes) descriptors.read_limit();
  return result;
}

}  // namespace

long Process::handle(const Call& call, const Registers& caller) {
  switch (call.number) {
    case SYS_read:
    case SYS_pread64:
      return files.read(call);
    case SYS_readv:
      return files.read_pieces(call);
    case SYS_poll:
    case SYS_ppoll:
      return poll_files(files, call);
    case SYS_select:
    case SYS_pselect6:
      return select_files(files, call);
    case SYS_write:
    case SYS_pwrite64:
    case SYS_writev:
      return files.write(call);
    case SYS_lseek:
      return files.seek(call);
    case SYS_open:
      return files.open(AT_FDCWD, path(call, 0), call.integer(1), call[2]);
    case SYS_openat:
      return files.open(call.integer(0), path(call, 1), call.integer(2), call[3]);
    case SYS_creat:
      return files.open(AT_FDCWD, path(call, 0), O_WRONLY | O_CREAT | O_TRUNC, call[1]);
    case SYS_stat:
      return files.status(AT_FDCWD, path(call, 0), pointer<struct stat>(call[1]), 0);
    case SYS_lstat:
      return files.status(AT_FDCWD, path(call, 0), pointer<struct stat>(call[1]), AT_SYMLINK_NOFOLLOW);
    case SYS_fstat:
      return files.status(call.integer(0), nullptr, pointer<struct stat>(call[1]), 0);
    case SYS_newfstatat:
      return files.status(call.integer(0), path(call, 1), pointer<struct stat>(call[2]), call.integer(3));
    case SYS_access:
      return files.access(AT_FDCWD, path(call, 0), call.integer(1));
    case SYS_faccessat:
      return files.access(call.integer(0), path(call, 1), call.integer(2));
    case SYS_fcntl:
      return files.control(call);
    case SYS_ioctl:
      return files.control_device(call);
    case SYS_socket:
      return is_sandboxed ? -EACCES : files.open_socket(call);
    case SYS_fadvise64:
      return files.descriptors.find(call.integer(0)) != nullptr ? 0 : -EBADF;

    case SYS_close:
      return files.descriptors.close(call.integer(0));
    case SYS_close_range:
      if (call.integer(2) != 0) give_up();
      if (static_cast<unsigned>(call[0]) > static_cast<unsigned>(call[1])) return -EINVAL;
      files.descriptors.close_range(static_cast<unsigned>(call[0]), static_cast<unsigned>(call[1]));
      return 0;
    case SYS_dup:
      return files.descriptors.duplicate(call.integer(0), 0, false);
    case SYS_dup2:
      return files.descriptors.duplicate_onto(call.integer(0), call.integer(1), false);
    case SYS_dup3:
      if (call.integer(0) == call.integer(1) || (call.integer(2) & ~O_CLOEXEC) != 0) return -EINVAL;
      return files.descriptors.duplicate_onto(call.integer(0), call.integer(1), (call[2] & O_CLOEXEC) != 0);

    case SYS_mmap:
      return map(*this, call);
    case SYS_madvise:
      return is_dropping_own_stack(threads, call, caller) ? 0 : handle_memory(*this, call);
    case SYS_brk:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
      return handle_memory(*this, call);

    case SYS_rt_sigaction:
      return signals.set_action(call);
    case SYS_rt_sigprocmask:
      return signals.set_mask(call);
    case SYS_sigaltstack:
      return signals.set_stack(call);
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
      return send_signal(*this, call);
    case SYS_alarm:
    case SYS_setitimer:
      return signals.set_timer(call);

    case SYS_chdir:
    case SYS_fchdir:
      return change_folder(*this, call);
    case SYS_umask:
      return surroundings.set_creation_mask(call);
    case SYS_setrlimit:
    case SYS_prlimit64:
      return resource_limit(files.descriptors, call);
    case SYS_setuid:
      return set_identity(call, SYS_getresuid, 1);
    case SYS_setreuid:
      return set_identity(call, SYS_getresuid, 2);
    case SYS_setresuid:
      return set_identity(call, SYS_getresuid, 3);
    case SYS_setgid:
      return set_identity(call, SYS_getresgid, 1);
    case SYS_setregid:
      return set_identity(call, SYS_getresgid, 2);
    case SYS_setresgid:
      return set_identity(call, SYS_getresgid, 3);
    case SYS_getpid:
      return id;

    case SYS_clone3:
      return -ENOSYS;  // libc then uses clone.
    case SYS_clone:
      return threads.clone(call, caller, signals);
    case SYS_futex:
      return threads.futex(call);
    case SYS_sched_yield:
      threads.yield();
      return 0;
    case wire::kLetOthersRun:
      if (!threads.another_is_ready()) return 0;
      threads.yield();
      return 1;
    case SYS_gettid:
      return threads.current_id();
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_sched_getaffinity:
    case SYS_prctl:
    case SYS_set_robust_list:
    case SYS_rseq:
      return handle_for_threads(*this, call);

    case kBeginRun:
      leave_prefix();
      return 0;
    case SYS_exit:
    case SYS_exit_group:
      if (call.number == SYS_exit && threads.exit_thread()) return 0;
      if (threads.another_is_ready()) give_up();
      exit_run(call.integer(0) & 0xff);
    default:
      return make_plain_call(files, call);
  }
}

int Process::protection_to_restore(std::uintptr_t address) const {
  if (mappings.is_absent(address) || heap.is_given_back(address)) return PROT_NONE;
  const Region* const region = regions.containing(address);
  if (region != nullptr && region->tracked()) return region->protection;
  return heap.is_kept(address) || mappings.is_kept(address) ? PROT_READ | PROT_WRITE : PROT_NONE;
}

bool Process::remember(std::uintptr_t own_memory, std::uintptr_t stack_pointer) {
  if (!regions.read(own_memory)) return false;
  heap.remember(regions);
  mappings.remember(regions, own_memory);
  files.descriptors.remember();
  threads.remember();
  return signals.remember(regions.containing(stack_pointer)) &&
         snapshot.take(regions, threads.first_thread_pointer());
}

bool Process::undo() {
  // Signals first, so that no handler runs in a half-restored process.
  if (!signals.undo() || !threads.undo() || !surroundings.undo() || !mappings.undo(snapshot) ||
      !heap.undo(snapshot))
    return false;
  files.descriptors.undo();
  snapshot.restore();
  return true;
}

}  // namespace beagle::runtime
