#include "llvm_mode/runtime/rewind/plain_calls.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>

#include <cerrno>

#include "llvm_mode/runtime/rewind/snapshot.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

enum Effect : std::uint8_t {
  kObserves,
  /// It must happen in every run, so it cannot be part of the prefix.
  kActs,
  kChangesFiles,
};

enum Argument : std::uint8_t {
  kValue,
  kFd,
  /// A descriptor whose open file the call changes.
  kOwnFd,
  kFolder,
  /// Relative to the kFolder before it, if there is one.
  kPath,
  /// The kernel fills Rule::result_size bytes.
  kResult,
  /// The kernel fills as many bytes as the next argument says.
  kBuffer,
};

struct Rule {
  std::int16_t number;
  Effect effect;
  Argument arguments[5] = {};
  std::uint16_t result_size = 0;
};

constexpr Rule kRules[] = {
    {SYS_getppid, kObserves},
    {SYS_getpgrp, kObserves},
    {SYS_getuid, kObserves},
    {SYS_geteuid, kObserves},
    {SYS_getgid, kObserves},
    {SYS_getegid, kObserves},
    {SYS_getpgid, kObserves},
    {SYS_getsid, kObserves},
    {SYS_getpriority, kObserves},
    {SYS_getresuid, kObserves, {kResult, kResult, kResult}, sizeof(uid_t)},
    {SYS_getresgid, kObserves, {kResult, kResult, kResult}, sizeof(gid_t)},
    {SYS_getcpu, kObserves, {kResult, kResult}, sizeof(unsigned)},
    {SYS_sched_getscheduler, kObserves},
    {SYS_sched_getparam, kObserves, {kValue, kResult}, sizeof(int)},
    {SYS_uname, kObserves, {kResult}, sizeof(utsname)},
    {SYS_sysinfo, kObserves, {kResult}, sizeof(struct sysinfo)},
    {SYS_getrlimit, kObserves, {kValue, kResult}, sizeof(rlimit)},
    {SYS_getrusage, kObserves, {kValue, kResult}, sizeof(rusage)},
    {SYS_times, kObserves, {kResult}, sizeof(tms)},
    {SYS_time, kObserves, {kResult}, sizeof(time_t)},
    {SYS_gettimeofday, kObserves, {kResult, kResult}, sizeof(timeval)},
    {SYS_clock_gettime, kObserves, {kValue, kResult}, sizeof(timespec)},
    {SYS_clock_getres, kObserves, {kValue, kResult}, sizeof(timespec)},
    {SYS_getitimer, kObserves, {kValue, kResult}, sizeof(itimerval)},
    {SYS_sched_getaffinity, kObserves, {kValue, kValue, kResult}, 128},
    {SYS_getrandom, kObserves, {kBuffer}},
    {SYS_getcwd, kObserves, {kBuffer}},
    {SYS_sched_get_priority_max, kObserves},
    {SYS_sched_get_priority_min, kObserves},

    {SYS_nanosleep, kActs, {kValue, kResult}, sizeof(timespec)},
    {SYS_clock_nanosleep, kActs, {kValue, kValue, kValue, kResult}, sizeof(timespec)},
    {SYS_pause, kActs},

    {SYS_readlink, kObserves, {kPath, kBuffer}},
    {SYS_readlinkat, kObserves, {kFolder, kPath, kBuffer}},
    {SYS_faccessat2, kObserves, {kFolder, kPath}},
    {SYS_statx, kObserves, {kFolder, kPath, kValue, kValue, kResult}, sizeof(struct statx)},
    {SYS_statfs, kObserves, {kPath, kResult}, sizeof(struct statfs)},
    {SYS_fstatfs, kObserves, {kFd, kResult}, sizeof(struct statfs)},
    {SYS_getdents64, kObserves, {kFd, kBuffer}},
    {SYS_fsync, kActs, {kFd}},
    {SYS_fdatasync, kActs, {kFd}},
    {SYS_flock, kActs, {kOwnFd}},
    // libc looks for a name-service daemon whenever it looks up a user or a port.
    {SYS_connect, kActs, {kOwnFd}},

    {SYS_unlink, kChangesFiles},
    {SYS_unlinkat, kChangesFiles, {kFolder}},
    {SYS_rename, kChangesFiles},
    {SYS_renameat, kChangesFiles, {kFolder, kValue, kFolder}},
    {SYS_renameat2, kChangesFiles, {kFolder, kValue, kFolder}},
    {SYS_link, kChangesFiles, {kPath}},
    {SYS_linkat, kChangesFiles, {kFolder, kPath, kFolder}},
    {SYS_symlink, kChangesFiles},
    {SYS_symlinkat, kChangesFiles, {kValue, kFolder}},
    {SYS_mkdir, kChangesFiles},
    {SYS_mkdirat, kChangesFiles, {kFolder}},
    {SYS_rmdir, kChangesFiles},
    {SYS_truncate, kChangesFiles, {kPath}},
    {SYS_ftruncate, kChangesFiles, {kFd}},
    {SYS_fallocate, kChangesFiles, {kFd}},
    {SYS_chmod, kChangesFiles, {kPath}},
    {SYS_fchmod, kChangesFiles, {kFd}},
    {SYS_fchmodat, kChangesFiles, {kFolder, kPath}},
    {SYS_chown, kChangesFiles, {kPath}},
    {SYS_lchown, kChangesFiles},
    {SYS_fchown, kChangesFiles, {kFd}},
    {SYS_fchownat, kChangesFiles, {kFolder, kPath}},
    {SYS_utime, kChangesFiles, {kPath}},
    {SYS_utimes, kChangesFiles, {kPath}},
    {SYS_utimensat, kChangesFiles, {kFolder, kPath}},
};

const Rule& rule_for(long number) {
  for (const Rule& rule : kRules) {
    if (rule.number == number) return rule;
  }
  give_up();
}

}  // namespace

long make_plain_call(Files& files, Call call) {
  const Rule& rule = rule_for(call.number);
  if (rule.effect == kActs) leave_prefix_to_act();
  if (rule.effect == kChangesFiles) files.will_change();
  int folder = AT_FDCWD;
  for (int index = 0; index < 5; ++index) {
    long& argument = call.arguments[index];
    switch (rule.arguments[index]) {
      case kValue:
        break;
      case kFd:
        argument = files.real(call.integer(index));
        break;
      case kOwnFd:
        argument = files.real_to_change(call.integer(index));
        break;
      case kFolder:
        argument = folder = files.real_folder(call.integer(index));
        break;
      case kPath:
        if (argument != 0 &&
            files.look_up(folder, pointer<const char>(argument)).file == &files.paths.input()) {
          files.paths.write_out_input();
        }
        break;
      case kResult:
        prepare_for_kernel(call.word(index), rule.result_size);
        break;
      case kBuffer:
        prepare_for_kernel(call.word(index), call.word(index + 1));
        break;
    }
  }
  const long result = call.make();
  if (result == 0 && (call.number == SYS_unlink || call.number == SYS_unlinkat))
    files.note_change(pointer<const char>(call[call.number == SYS_unlink ? 0 : 1]));
  return result;
}

}  // namespace beagle::runtime
