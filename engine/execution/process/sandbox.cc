#include "engine/execution/process/sandbox.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "base/unique_fd.h"

namespace beagle {
namespace {

// Landlock's interface, which older systems' headers have only in part.

/// The first that confines signals, from Linux 6.12.
constexpr long kLeastLandlock = 6;
constexpr std::uint64_t kWriteFile = 1U << 1, kMakeDevices = 1U << 6 | 1U << 11, kTruncate = 1U << 14,
                        kControlDevice = 1U << 15;
/// From removing a folder to moving a file between folders.
constexpr std::uint64_t kChangeFolder = (1U << 14) - (1U << 4);
constexpr std::uint64_t kChangeFile = kWriteFile | kTruncate | kControlDevice;
constexpr std::uint64_t kAbstractSocketsAndSignals = 3;

struct Ruleset {
  std::uint64_t files, network, scopes;
};

struct [[gnu::packed]] PathRule {
  std::uint64_t allowed;
  std::int32_t fd;
};

bool allow_changes(const UniqueFd& ruleset, const std::filesystem::path& path) {
  const UniqueFd fd{::open(path.c_str(), O_PATH | O_CLOEXEC)};
  if (!fd) return errno == ENOENT;
  std::error_code error;
  const PathRule rule{kChangeFile | (is_directory(path, error) ? kChangeFolder & ~kMakeDevices : 0),
                      fd.get()};
  return ::syscall(SYS_landlock_add_rule, ruleset.get(), 1, &rule, 0) == 0;
}

bool confine_files_and_signals(std::vector<std::filesystem::path> writable) {
  const Ruleset handled{kChangeFile | kChangeFolder, 0, kAbstractSocketsAndSignals};
  const UniqueFd ruleset{
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0))};
  writable.insert(writable.end(), {"/dev/null", "/dev/zero", "/dev/full"});
  return ruleset &&
         std::ranges::all_of(writable, [&](const auto& path) { return allow_changes(ruleset, path); }) &&
         ::syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0;
}

/// Root keeps what it needs to read any file, and to become another user.
bool drop_capabilities() {
  constexpr std::uint32_t kKept =
      1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH | 1U << CAP_SETGID | 1U << CAP_SETUID;
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct sets[2] = {};
  if (::syscall(SYS_capget, &header, sets) != 0) return false;
  sets[0] = {sets[0].effective & kKept, sets[0].permitted & kKept, 0};
  sets[1] = {};
  return ::syscall(SYS_capset, &header, sets) == 0;
}

#if defined(__x86_64__)
constexpr std::uint32_t kOwnArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t kOwnArchitecture = AUDIT_ARCH_AARCH64;
#endif

/// Landlock lets these change any file. They do nothing and succeed, since an error would end many a program.
constexpr std::uint32_t kCallsOnAttributes[] = {
#if defined(__x86_64__)
    SYS_chmod,     SYS_chown,     SYS_lchown,      SYS_utime,        SYS_utimes,      SYS_futimesat,
#endif
    SYS_fchmod,    SYS_fchmodat,  SYS_fchown,      SYS_fchownat,     SYS_utimensat,   SYS_setxattr,
    SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr};
/// The last of Linux 6.0. Later calls, which include more on attributes, are ones that libc can do without.
constexpr std::uint32_t kLastKnownCall = 450;

/// A seccomp program, written rule by rule. The first rule that fits decides.
class CallFilter {
 public:
  CallFilter() {
    load(offsetof(seccomp_data, arch));
    skip_if(BPF_JEQ, kOwnArchitecture, 1, 0);
    fail_with(ENOSYS);
    load(offsetof(seccomp_data, nr));
    skip_if(BPF_JGT, kLastKnownCall, 0, 1);
    fail_with(ENOSYS);
  }

  /// An `error` of 0 is success.
  void answer(std::uint32_t call, int error) {
    skip_if(BPF_JEQ, call, 0, 1);
    fail_with(error);
  }

  void allow_only_with(std::uint32_t call, std::uint64_t first, std::uint64_t second) {
    skip_if(BPF_JEQ, call, 0, 10);
    for (std::uint8_t half = 0; half < 4; ++half) {
      load(offsetof(seccomp_data, args) + 4U * half);
      skip_if(BPF_JEQ, static_cast<std::uint32_t>((half < 2 ? first : second) >> half % 2 * 32), 0,
              static_cast<std::uint8_t>(7 - 2 * half));
    }
    allow();
    fail_with(EACCES);
  }

  /// Either end of any other pair could send to a socket by its name.
  void allow_only_connected_pairs() {
    skip_if(BPF_JEQ, SYS_socketpair, 0, 6);
    load(offsetof(seccomp_data, args) + 8);
    code_.push_back(BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 15));
    skip_if(BPF_JEQ, SOCK_STREAM, 1, 0);
    skip_if(BPF_JEQ, SOCK_SEQPACKET, 0, 1);
    allow();
    fail_with(EACCES);
  }

  [[nodiscard]] bool install() {
    allow();
    const sock_fprog program{static_cast<unsigned short>(code_.size()), code_.data()};
    return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0;
  }

 private:
  void load(std::size_t offset) {
    code_.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<std::uint32_t>(offset)));
  }
  void skip_if(std::uint16_t test, std::uint32_t value, std::uint8_t if_true, std::uint8_t if_false) {
    code_.push_back({static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), if_true, if_false, value});
  }
  void allow() { code_.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)); }
  void fail_with(int error) {
    code_.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | static_cast<std::uint32_t>(error)));
  }

  std::vector<sock_filter> code_;
};

}  // namespace

void Sandbox::require_support() {
  const long version = ::syscall(SYS_landlock_create_ruleset, nullptr, 0, 1);
  if (version >= kLeastLandlock) return;
  throw UserError{
      {.problem = "This kernel cannot confine the target, as --sandbox and --fuzz-options need.",
       .cause = version < 0 ? format("It does not offer Landlock. The system says: %s.", std::strerror(errno))
                            : format("Its Landlock is version %ld, which cannot confine signals.", version),
       .remedy = "Use Linux 6.12 or later, with landlock among its security modules and allowed by any "
                 "container."}};
}

bool Sandbox::enter(const char* program, char* const* arguments) const {
  CallFilter filter;
  for (const std::uint32_t call : kCallsOnAttributes) filter.answer(call, 0);
  filter.answer(SYS_socket, EACCES);
  filter.answer(SYS_io_uring_setup, ENOSYS);  // It makes sockets too.
  filter.allow_only_connected_pairs();
  if (!may_start_programs) {
    filter.answer(SYS_execveat, EACCES);
    filter.allow_only_with(SYS_execve, reinterpret_cast<std::uintptr_t>(program),
                           reinterpret_cast<std::uintptr_t>(arguments));
  }
  std::vector<std::filesystem::path> paths = writable;
  paths.push_back(scratch);
  return ::chdir(scratch.c_str()) == 0 && ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         confine_files_and_signals(std::move(paths)) && drop_capabilities() && filter.install();
}

}  // namespace beagle
