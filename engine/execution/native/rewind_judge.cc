#include "engine/execution/native/rewind_judge.h"

#include <algorithm>

#include "base/text.h"

namespace beagle {
namespace {

/// A fork costs some tens of rewound runs, so this keeps audits under 1% of the time.
constexpr std::uint64_t kLongestAuditGap = 8192;

/// An abandoned run costs a fork, so one in this many takes a good part of the time.
constexpr std::uint64_t kRunsPerCostlyAbandon = 50;
/// Each place in the code traps once in each looper, and a campaign's first inputs are not typical.
constexpr std::uint64_t kRunsBeforeComplaining = 2000;
constexpr std::uint64_t kTrapsBeforeComplaining = 2000;

/// Completes "because".
std::string describe(const SystemCall& call) {
  const std::string name = call.name();
  if (name == "seccomp") return "this kernel or container does not allow seccomp filters";
  if (name.starts_with("clone") || name.ends_with("fork")) return "it starts threads or processes";
  if (name.starts_with("execve")) return "it replaces itself with another program";
  if (name.starts_with("set") && (name.ends_with("uid") || name.ends_with("gid") || name == "setgroups") &&
      name != "setpgid") {
    return "it changes its user or group with " + name + ", which cannot be undone";
  }
  return "it uses the system call " + call.description() + " in a way that cannot be undone";
}

/// A target can make up any number of causes.
void count(std::map<std::string, std::uint64_t>& tally, const std::string& cause, std::uint64_t times) {
  constexpr std::size_t kMostCauses = 256;
  if (tally.size() < kMostCauses || tally.contains(cause)) tally[cause] += times;
}

std::string commonest(const std::map<std::string, std::uint64_t>& tally) {
  if (tally.empty())
    return "it catches its own faults, writes to too many pages or otherwise cannot be put back";
  return std::ranges::max_element(tally, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

void RewindJudge::gave_up(const std::optional<SystemCall>& call) {
  ++given_up_;
  // Under QEMU a looper also ends at each call that it has yet to learn, which must not hide the real cause.
  if (call) count(obstacles_, describe(*call), 1);
}

void RewindJudge::trapped(std::uint64_t calls, const SystemCall& last) {
  if (calls == 0) return;
  trapped_ += calls;
  count(traps_, last.name(), calls);
}

void RewindJudge::looper_started(bool warmed_up) {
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
    return !obstacles_.empty() ? commonest(obstacles_)
                               : "no snapshot could be taken before it used its input";
  }
  // A run that gives up costs little more than the fork that follows, so even half of them may.
  if (given_up_ >= 64 && given_up_ > 3 * rewound_) return commonest(obstacles_);
  // A timeout takes as long as a hundred forks.
  if (starved_ >= 3 && starved_ * 100 > rewound_) return "its threads wait for each other by spinning";
  // A read of uninitialised memory makes a rare input differ; state that rewinding misses makes many.
  if (disagreements_ >= 3 && disagreements_ * 20 > comparisons_) {
    return "it behaves differently when rewound than in a fresh process";
  }
  if (slower_in_a_row_ >= 8) return "rewinding it is slower than forking it";
  return std::nullopt;
}

std::optional<std::string> RewindJudge::complaint() const {
  const std::uint64_t runs = rewound_ + given_up_;
  if (runs < kRunsBeforeComplaining) return std::nullopt;
  if (given_up_ >= 64 && given_up_ * kRunsPerCostlyAbandon > runs) {
    return format("%.0f%% of its runs are repeated in a fresh process: ",
                  100.0 * static_cast<double>(given_up_) / static_cast<double>(runs)) +
           commonest(obstacles_);
  }
  if (trapped_ >= kTrapsBeforeComplaining && trapped_ > 2 * runs) {
    return format("%.0f system calls in each run cost a signal, most often ",
                  static_cast<double>(trapped_) / static_cast<double>(runs)) +
           commonest(traps_) + ": the code that makes them cannot be patched";
  }
  return std::nullopt;
}

}  // namespace beagle
