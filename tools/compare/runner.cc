#include "tools/compare/runner.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <list>

#include "base/cores.h"
#include "base/error.h"
#include "base/files.h"
#include "base/state.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/progress.h"
#include "tools/compare/replay.h"
#include "tools/compare/supervisor.h"
#include "tools/compare/trial.h"

namespace beagle::compare {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// A process that runs one trial and stores its result, or leaves the reason why it could not.
class TrialProcess {
 public:
  TrialProcess(const Plan& plan, const ResultStore& store, TrialId trial, const Core* core)
      : trial_{trial}, core_{core}, error_file_{plan.folder_of(trial) / "error"} {
    pid_ = check(::fork(), "start a trial");
    if (pid_ == 0) ::_exit(work(plan, store));
  }
  TrialProcess(const TrialProcess&) = delete;
  TrialProcess& operator=(const TrialProcess&) = delete;
  ~TrialProcess() {
    if (pid_ == 0) return;
    ask_to_stop();
    retry_on_signal([&] { return ::waitpid(pid_, nullptr, 0); });
  }

  [[nodiscard]] TrialId trial() const { return trial_; }
  [[nodiscard]] const Core* core() const { return core_; }
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>{Clock::now() - start_}.count();
  }

  void ask_to_stop() const {
    if (pid_ != 0) ::kill(pid_, SIGTERM);
  }

  [[nodiscard]] bool has_ended() {
    if (pid_ != 0 && check(::waitpid(pid_, nullptr, WNOHANG), "wait for a trial") != 0) pid_ = 0;
    return pid_ == 0;
  }

  /// For one that ended without a result.
  [[nodiscard]] UserError error() const {
    if (!fs::exists(error_file_)) {
      return UserError{
          {.problem = "The trial in " + quote(error_file_.parent_path().string()) + " has no result.",
           .cause = "It was killed, or could not write there.",
           .remedy = "Check free memory and disk space, then run the same command to continue."}};
    }
    const Bytes bytes = read_file(error_file_);
    StateReader in{bytes};
    return UserError{{in.get_text(), in.get_text(), in.get_text()}};
  }

 private:
  /// Never throws: the stack above it belongs to the parent.
  [[nodiscard]] int work(const Plan& plan, const ResultStore& store) const noexcept {
    try {
      // Out of reach of Ctrl-Z, which would stop the watch on a trial and not the trial.
      check(::setpgid(0, 0), "start a trial");
      check(::prctl(PR_SET_PDEATHSIG, SIGTERM), "start a trial");
      if (core_ != nullptr && !core_->bind()) throw system_failure("bind a trial to its core");
      if (const std::optional<TrialResult> result = run_trial(plan, trial_)) store.save(trial_, *result);
      return 0;
    } catch (...) {
      leave_error(diagnose_current_exception());
      return 1;
    }
  }

  void leave_error(const Diagnosis& diagnosis) const {
    StateWriter out;
    for (const std::string& part : {diagnosis.problem, diagnosis.cause, diagnosis.remedy}) out.put_text(part);
    try {
      write_file_atomically(error_file_, out.bytes());
    } catch (const UserError&) {
      show(STDERR_FILENO, diagnosis.problem + " " + diagnosis.cause + "\n");
    }
  }

  TrialId trial_;
  const Core* core_;
  fs::path error_file_;
  Clock::time_point start_ = Clock::now();
  pid_t pid_ = 0;
};

/// Expects a trial to take as long as the others of its configuration did.
class Forecast {
 public:
  explicit Forecast(const Plan& plan) : budget_{plan.budget}, by_configuration_(plan.configurations.size()) {}

  void add(TrialId trial, double seconds) {
    for (Mean* mean : {&by_configuration_[trial.configuration], &overall_}) {
      mean->sum += seconds;
      ++mean->count;
    }
  }

  [[nodiscard]] bool known() const { return overall_.count > 0 || !budget_.in_runs(); }

  /// Needs known().
  [[nodiscard]] double seconds_for(TrialId trial) const {
    const Mean& own = by_configuration_[trial.configuration];
    const Mean& mean = own.count > 0 ? own : overall_;
    return mean.count > 0 ? mean.sum / mean.count : static_cast<double>(budget_.amount);
  }

 private:
  struct Mean {
    double sum = 0;
    double count = 0;
  };

  Budget budget_;
  std::vector<Mean> by_configuration_;
  Mean overall_;
};

class LocalTrials {
 public:
  LocalTrials(const Plan& plan, const ResultStore& store)
      : plan_{plan},
        store_{store},
        results_(plan.configurations.size(), std::vector<TrialResult>(plan.trials)),
        forecast_{plan} {
    for (const TrialId trial : trials_in_order(plan)) {
      if (const TrialResult* result = collect(trial)) {
        forecast_.add(trial, result->seconds);
      } else {
        pending_.push_back(trial);
      }
    }
  }
  LocalTrials(const LocalTrials&) = delete;
  LocalTrials& operator=(const LocalTrials&) = delete;
  /// All are told before any is waited for, so that they stop side by side.
  ~LocalTrials() {
    for (const TrialProcess& process : processes_) process.ask_to_stop();
  }

  std::optional<Results> run() {
    if (pending_.empty()) return results_;
    // Refuses an unusable target now, and not after another fuzzer's whole trial.
    static_cast<void>(Measurer{plan_});
    claim_cores();
    while (done_ < total() && !stop_requested()) {
      while (processes_.size() < jobs_ && !pending_.empty()) start_next();
      show_progress();
      await_children();
      processes_.remove_if([&](TrialProcess& process) { return finish(process); });
    }
    bar_.erase();
    if (done_ == total()) return results_;
    say("Stopped with " + done_text() + ". The same command continues.");
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::size_t total() const { return plan_.trials * results_.size(); }
  [[nodiscard]] std::string done_text() const {
    return with_commas(done_) + " of " + count_of(total(), "trial", "trials") + " done";
  }

  void say(const std::string& line) {
    bar_.erase();
    show(STDOUT_FILENO, line + "\n");
  }

  const TrialResult* collect(TrialId trial) {
    std::optional<TrialResult> result = store_.load(trial);
    if (!result) return nullptr;
    ++done_;
    return &(results_[trial.configuration][trial.number - 1] = *std::move(result));
  }

  void claim_cores() {
    const std::size_t allowed = allowed_cores().size();
    const std::size_t wanted =
        std::min(plan_.jobs.value_or(std::max<std::size_t>(allowed, 1)), pending_.size());
    const bool binding = plan_.bind_to_cores && allowed > 1;
    if (binding) cores_ = claim_free_cores(wanted);
    jobs_ = binding && !plan_.jobs ? std::max<std::size_t>(cores_.size(), 1) : wanted;
    const bool crowded = jobs_ > (binding ? cores_.size() : allowed);
    // Binding only some trials would give them an advantage.
    if (crowded) cores_.clear();
    if (done_ > 0) say("Continuing with " + done_text() + ".");
    say("Running " + count_of(pending_.size(), "trial", "trials") + " of " +
        with_commas(plan_.budget.amount) + " " + std::string{plan_.budget.unit_name()} + ", " +
        with_commas(jobs_) + " at a time.");
    if (crowded)
      say("Warning: too few cores are free, so trials share them and their times are less reliable.");
  }

  void start_next() {
    const auto idle = std::find_if(cores_.begin(), cores_.end(), [&](const Core& core) {
      return std::none_of(processes_.begin(), processes_.end(),
                          [&](const TrialProcess& w) { return w.core() == &core; });
    });
    processes_.emplace_back(plan_, store_, pending_.front(), idle == cores_.end() ? nullptr : &*idle);
    pending_.pop_front();
  }

  /// Takes the result of a process that has ended, and says whether it has.
  bool finish(TrialProcess& process) {
    if (!process.has_ended()) return false;
    if (collect(process.trial()) == nullptr && !stop_requested()) throw process.error();
    forecast_.add(process.trial(), process.seconds());
    return true;
  }

  void show_progress() {
    auto done = static_cast<double>(done_);
    if (!forecast_.known()) return bar_.update(0, done_text());
    double work_left = 0;
    double longest = 0;
    for (const TrialProcess& process : processes_) {
      const double expected = forecast_.seconds_for(process.trial());
      const double left = std::max(expected - process.seconds(), 0.0);
      done += 1 - left / expected;
      work_left += left;
      longest = std::max(longest, left);
    }
    for (const TrialId trial : pending_) work_left += forecast_.seconds_for(trial);
    const std::chrono::duration<double> left{std::max(longest, work_left / static_cast<double>(jobs_))};
    bar_.update(done / static_cast<double>(total()),
                done_text() + ", about " + duration_text(left) + " left");
  }

  const Plan& plan_;
  const ResultStore& store_;
  Results results_;
  Forecast forecast_;
  std::size_t done_ = 0;
  std::size_t jobs_ = 1;
  std::deque<TrialId> pending_;
  std::vector<Core> cores_;
  std::list<TrialProcess> processes_;
  ProgressBar bar_;
};

}  // namespace

std::optional<Results> run_trials(const Plan& plan, const ResultStore& store) {
  return LocalTrials{plan, store}.run();
}

}  // namespace beagle::compare
