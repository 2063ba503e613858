#include "engine/execution/rewind_judge.h"

#include <sys/syscall.h>

#include <algorithm>

namespace beagle {
namespace {

/// A fork costs some tens of rewound runs, so this keeps audits under 1% of the time.
constexpr std::uint64_t kLongestAuditGap = 8192;

std::string describe(std::optional<int> system_call) {
  if (!system_call) return "most of its runs do something that cannot be undone";
  switch (*system_call) {
    case SYS_seccomp:
      return "this kernel or container does not allow seccomp filters";
    case SYS_clone:
    case SYS_clone3:
#ifdef SYS_fork
    case SYS_fork:
    case SYS_vfork:
#endif
      return "it starts threads or processes";
    case SYS_execve:
      return "it replaces itself with another program";
    default:
      return "most of its runs use system call " + std::to_string(*system_call) +
             " in a way that cannot be undone";
  }
}

}  // namespace

void RewindJudge::gave_up(std::optional<int> system_call) {
  ++given_up_;
  if (system_call) obstacle_ = system_call;
}

void RewindJudge::worker_started(bool warmed_up) {
  failed_starts_in_a_row_ = warmed_up ? 0 : failed_starts_in_a_row_ + 1;
}

void RewindJudge::compared(bool agreed) {
  ++comparisons_;
  if (!agreed) ++disagreements_;
}

void RewindJudge::timed(std::chrono::nanoseconds rewound, std::chrono::nanoseconds fresh) {
  slower_in_a_row_ = rewound > fresh * 3 / 2 ? slower_in_a_row_ + 1 : 0;
}

void RewindJudge::audited() {
  audit_gap_ = std::min(audit_gap_ * 3 / 2, kLongestAuditGap);
  next_audit_ = rewound_ + audit_gap_;
}

std::optional<std::string> RewindJudge::objection() const {
  if (failed_starts_in_a_row_ >= 3) {
    return obstacle_ ? describe(obstacle_) : "no snapshot could be taken before it used its input";
  }
  // A run that gives up costs little more than the fork that follows, so even half of them may.
  if (given_up_ >= 64 && given_up_ > 3 * rewound_) return describe(obstacle_);
  // A read of uninitialised memory makes a rare input differ; state that rewinding misses makes many.
  if (disagreements_ >= 3 && disagreements_ * 20 > comparisons_) {
    return "it behaves differently when rewound than in a fresh process";
  }
  if (slower_in_a_row_ >= 8) return "rewinding it is slower than forking it";
  return std::nullopt;
}

}  // namespace beagle
