#include "tools/compare/replay.h"

#include <algorithm>

#include "base/files.h"
#include "engine/storage/test_files.h"
#include "tools/cli/command.h"

namespace beagle::compare {

Measurer::Measurer(const Plan& plan)
    : plan_{plan},
      evaluator_{{.target = plan.target, .timeout = plan.replay_timeout, .hang_timeout = plan.replay_timeout},
                 {.keep_going = [] { return !stop_requested(); }}} {}

std::span<const RunResult> Measurer::run(std::span<const Find> inputs) {
  batch_.clear();
  for (std::size_t i = 0; i < inputs.size() && !batch_.full(); ++i) {
    Bytes test = read_file(inputs[i].path);
    if (plan_.target.fuzz_options) test = with_stored_options(inputs[i].path, std::move(test));
    batch_.add(ByteView{test}.first(std::min<std::size_t>(test.size(), wire::kMaxInputSize)));
  }
  evaluator_.run(batch_, Detail::kTrace);
  return batch_.results();
}

void Measurer::add_coverage(std::span<const Find> inputs, TrialResult& result) {
  while (!inputs.empty() && !stop_requested()) {
    const std::span<const RunResult> runs = run(inputs);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (runs[i].outcome != Outcome::kTimeout && evaluator_.seen().add(runs[i].trace) == Novelty::kNewEdge) {
        result.coverage.push_back({inputs[i].moment, evaluator_.seen().edges_seen()});
      }
    }
    inputs = inputs.subspan(runs.size());
  }
}

BugId Measurer::bug_of(ByteView input, std::uint8_t signal) {
  // It has just crashed, so this need only allow for a whole process and a sanitizer's report.
  constexpr std::chrono::seconds kAllowance{5};
  if (!examiner_) examiner_.emplace(plan_.target, ExaminerOptions{});
  const Fault unknown{.kind = "unreproduced-crash"};
  const Fault fault = examiner_->examine(input, plan_.replay_timeout + kAllowance).fault.value_or(unknown);
  return {signal, headline(fault), fault.signature};
}

void Measurer::add_crashes(std::span<const Find> inputs, const std::filesystem::path& folder,
                           TrialResult& result) {
  for (const Find& input : inputs) {
    const std::span<const RunResult> runs = run({&input, 1});
    if (runs.empty()) return;
    const std::optional<RunResult> fresh = evaluator_.confirm(batch_.input(0), runs.front());
    if (!fresh) return;
    if (fresh->outcome != Outcome::kCrash) {
      ++result.unrepeated_crashes;
      continue;
    }
    ++result.crashes;
    const BugId bug = bug_of(batch_.input(0), fresh->signal);
    if (std::none_of(result.bugs.begin(), result.bugs.end(),
                     [&](const Sighting& seen) { return seen.bug == bug; })) {
      result.bugs.push_back({bug, input.moment, input.path.lexically_relative(folder)});
    }
  }
}

}  // namespace beagle::compare
