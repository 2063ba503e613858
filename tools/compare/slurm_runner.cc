#include "tools/compare/slurm_runner.h"

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/progress.h"
#include "tools/compare/job_array.h"
#include "tools/compare/replay.h"
#include "tools/compare/slurm.h"
#include "tools/compare/trial.h"

namespace beagle::compare {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kSubmissionsPerTrial = 2;
/// NFS may go on denying that a file exists for a minute after another host made it.
constexpr auto kTimeToAppear = 90s;

/// What Slurm says of a comparison's arrays at one moment.
class Queue {
 public:
  explicit Queue(const std::vector<JobArray>& arrays) {
    std::vector<std::string> names(arrays.size());
    std::ranges::transform(arrays, names.begin(), &JobArray::name);
    for (const slurm::Task& task : slurm::tasks_of(names)) {
      if (!task.ended()) live_ids_.insert(task.array_id);
      tasks_[{task.array_name, task.index}] = task;
    }
  }

  /// Null if Slurm has forgotten it, or never had it.
  [[nodiscard]] const slurm::Task* find(const JobArray& array, std::size_t index) const {
    const auto found = tasks_.find({array.name(), index});
    return found == tasks_.end() ? nullptr : &found->second;
  }
  /// The arrays with a task that waits or runs.
  [[nodiscard]] std::vector<std::string> live_ids() const { return {live_ids_.begin(), live_ids_.end()}; }

 private:
  std::map<std::pair<std::string, std::size_t>, slurm::Task> tasks_;
  std::set<std::string> live_ids_;
};

/// A trial that has no result yet.
struct OpenTrial {
  TrialId id;
  /// Its task: a place in the list of arrays, and one in that array.
  std::size_t array = 0;
  std::size_t index = 0;
  int submissions = 0;
  /// When Slurm first called the task complete.
  std::optional<Clock::time_point> completed{};
  /// The state that the task ended in, if Slurm remembers it.
  std::string ending{};
};

class SlurmRunner {
 public:
  SlurmRunner(const Plan& plan, const ResultStore& store, std::span<const std::string> arguments)
      : plan_{plan},
        store_{store},
        arguments_{arguments},
        results_(plan.configurations.size(), std::vector<TrialResult>(plan.trials)),
        arrays_{JobArray::all_in(plan.output)} {}

  std::optional<Results> run() {
    if (std::ranges::all_of(trials_in_order(plan_), [&](TrialId trial) { return collect(trial); }))
      return results_;
    slurm::require_installed();
    take_stock();
    // Refuses an unusable target now, and not after a wait in the queue.
    if (!to_submit_.empty()) static_cast<void>(Measurer{plan_});
    while (!(to_submit_.empty() && submitted_.empty()) && !stop_requested()) {
      submit();
      pause();
      follow();
    }
    bar_.erase();
    if (done_.size() == total()) return results_;
    if (!stop_requested()) throw failure();
    say("Stopped with " + done_text() + ". The same command continues.");
    if (!live_ids_.empty())
      say("Slurm goes on with the trials that it has. To end them: scancel " + join(live_ids_, " "));
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::size_t total() const { return plan_.trials * results_.size(); }
  [[nodiscard]] std::string done_text() const {
    return with_commas(done_.size()) + " of " + count_of(total(), "trial", "trials") + " done";
  }
  [[nodiscard]] JobArray::Trial named(TrialId trial) const { return {plan_.name_of(trial), trial.number}; }
  [[nodiscard]] fs::path log_of(const OpenTrial& trial) const {
    return arrays_[trial.array].log_of(trial.index);
  }
  [[nodiscard]] std::string ending_text(const OpenTrial& trial) const {
    return format("The task for trial %zu of ", trial.id.number) + quote(plan_.name_of(trial.id)) +
           (trial.ending.empty() ? " left Slurm's queue" : " ended as " + trial.ending);
  }

  void say(const std::string& line) {
    bar_.erase();
    show(STDOUT_FILENO, line + "\n");
  }

  bool collect(TrialId trial) {
    std::optional<TrialResult> result = store_.load(trial);
    if (!result) return false;
    results_[trial.configuration][trial.number - 1] = *std::move(result);
    done_.insert(named(trial));
    return true;
  }

  /// Asks Slurm before it looks for results, so that a task which ends in between is not taken for lost.
  void take_stock() {
    const Queue queue{arrays_};
    live_ids_ = queue.live_ids();
    std::map<JobArray::Trial, std::pair<std::size_t, std::size_t>> live;
    for (std::size_t array = 0; array < arrays_.size(); ++array) {
      for (std::size_t index = 0; index < arrays_[array].trials.size(); ++index) {
        const slurm::Task* const task = queue.find(arrays_[array], index);
        if (task != nullptr && !task->ended()) live[arrays_[array].trials[index]] = {array, index};
      }
    }
    for (const TrialId trial : trials_in_order(plan_)) {
      if (collect(trial)) continue;
      if (const auto task = live.find(named(trial)); task != live.end()) {
        submitted_.push_back({trial, task->second.first, task->second.second, 1});
      } else {
        to_submit_.push_back({trial});
      }
    }
    if (to_submit_.size() < total())
      say("Continuing with " + done_text() + ", and " + with_commas(submitted_.size()) + " on Slurm.");
  }

  void submit() {
    if (to_submit_.empty()) return;
    const std::size_t largest = slurm::largest_array();
    while (!to_submit_.empty() && !stop_requested()) {
      std::vector<TrialId> trials(std::min(largest, to_submit_.size()));
      for (std::size_t i = 0; i < trials.size(); ++i) {
        trials[i] = to_submit_[i].id;
        submitted_.push_back({trials[i], arrays_.size(), i, to_submit_[i].submissions + 1});
      }
      to_submit_.erase(to_submit_.begin(), to_submit_.begin() + std::ssize(trials));
      const JobArray& array = arrays_.emplace_back(JobArray::create(plan_, arguments_, trials));
      live_ids_.push_back(slurm::submit(array.sbatch_arguments(plan_, live_ids_)));
      say("Submitted " + count_of(trials.size(), "trial", "trials") + " of " +
          with_commas(plan_.budget.amount) + " " + std::string{plan_.budget.unit_name()} + " as job " +
          live_ids_.back() + ".");
    }
  }

  /// Ever longer, since every question costs the whole cluster's controller some time.
  void pause() const {
    const Clock::time_point now = Clock::now();
    const Clock::time_point end = now + std::clamp<Clock::duration>((now - start_) / 8, 250ms, 30s);
    while (Clock::now() < end && !stop_requested()) std::this_thread::sleep_for(50ms);
  }

  /// A controller that restarts keeps its jobs, so its silence is waited out.
  std::optional<Queue> ask_slurm() {
    try {
      const Queue queue{arrays_};
      silent_ = false;
      return queue;
    } catch (const UserError& error) {
      if (!std::exchange(silent_, true)) say("Waiting for Slurm to answer. " + error.diagnosis().cause);
      return std::nullopt;
    }
  }

  void follow() {
    const std::optional<Queue> queue = stop_requested() ? std::nullopt : ask_slurm();
    if (!queue) return;
    live_ids_ = queue->live_ids();
    std::size_t waiting = 0;
    std::set<std::string> reasons;
    for (OpenTrial& trial : std::exchange(submitted_, {})) {
      const slurm::Task* const task = queue->find(arrays_[trial.array], trial.index);
      if (task == nullptr || task->ended()) {
        if (task != nullptr) trial.ending = task->state;
        if (!collect(trial.id)) miss(trial);
        continue;
      }
      submitted_.push_back(trial);
      if (task->state != "PENDING") continue;
      ++waiting;
      if (task->reason != "None") reasons.insert(task->reason);
    }
    bar_.update(static_cast<double>(done_.size()) / static_cast<double>(total()),
                done_text() + ", " + with_commas(submitted_.size() - waiting) + " running, " +
                    with_commas(waiting) + " waiting" +
                    (reasons.empty() ? "" : " (" + join(reasons, ", ") + ")"));
  }

  /// Decides what becomes of a trial whose task has ended without a result.
  void miss(OpenTrial& trial) {
    if (trial.ending == "COMPLETED") {
      if (!trial.completed) trial.completed = Clock::now();
      if (Clock::now() - *trial.completed < kTimeToAppear) return submitted_.push_back(trial);
    }
    // A task that is cancelled while it waits leaves no record.
    const bool cancelled =
        trial.ending == "CANCELLED" || (trial.ending.empty() && !fs::exists(log_of(trial)));
    const bool again = !cancelled && trial.submissions < kSubmissionsPerTrial;
    if (!cancelled) say(ending_text(trial) + (again ? "; it gets another." : " too."));
    (again ? to_submit_ : given_up_).push_back(trial);
  }

  [[nodiscard]] UserError failure() const {
    const OpenTrial& first = given_up_.front();
    const std::string last = last_lines(log_of(first));
    return UserError{{
        .problem = count_of(given_up_.size(), "trial has", "trials have") + " no result.",
        .cause = ending_text(first) +
                 (last.empty() ? ", and left no log. It was cancelled, or its node does not see " +
                                     quote(plan_.output.native()) + "."
                               : ". " + quote(log_of(first).native()) + " ends:" + last),
        .remedy = (first.ending == "TIMEOUT"         ? "Raise SBATCH_TIMELIMIT. "
                   : first.ending == "OUT_OF_MEMORY" ? "Raise SBATCH_MEM_PER_NODE. "
                                                     : "") +
                  std::string{"The same command submits what is missing; finished trials are kept."},
    }};
  }

  const Plan& plan_;
  const ResultStore& store_;
  std::span<const std::string> arguments_;
  Results results_;
  std::set<JobArray::Trial> done_;
  std::vector<JobArray> arrays_;
  std::vector<std::string> live_ids_;
  std::vector<OpenTrial> to_submit_;
  std::vector<OpenTrial> submitted_;
  std::vector<OpenTrial> given_up_;
  bool silent_ = false;
  Clock::time_point start_ = Clock::now();
  ProgressBar bar_;
};

}  // namespace

std::optional<Results> run_trials_on_slurm(const Plan& plan, const ResultStore& store,
                                           std::span<const std::string> arguments) {
  return SlurmRunner{plan, store, arguments}.run();
}

void refuse_while_slurm_has_trials(const Plan& plan) {
  if (!slurm::is_installed()) return;
  const std::vector<std::string> ids = Queue{JobArray::all_in(plan.output)}.live_ids();
  if (ids.empty()) return;
  throw UserError{{.problem = quote(plan.output.native()) + " is in use.",
                   .cause = "Slurm still has trials of it.",
                   .remedy = "Add --slurm to wait for them, or end them: scancel " + join(ids, " ")}};
}

}  // namespace beagle::compare
