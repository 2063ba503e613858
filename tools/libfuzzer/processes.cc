// -fork and -jobs. Each process is a campaign of its own, and they share their finds through the first
// folder.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <map>
#include <thread>

#include "base/cores.h"
#include "base/files.h"
#include "base/scratch_folder.h"
#include "base/shared_memory.h"
#include "base/signals.h"
#include "base/text.h"
#include "tools/cli/terminal.h"
#include "tools/libfuzzer/actions.h"

namespace beagle::libfuzzer {
namespace {

using namespace std::chrono_literals;

constexpr long kMostProcesses = 4096;

/// Copies of this process, each with a number. They get SIGTERM when it ends, or is asked to.
class Children {
 public:
  struct Ended {
    long number;
    int status;
  };

  void start(long number, const std::function<int()>& work) {
    const pid_t id = check(::fork(), "start a process");
    if (id != 0) return static_cast<void>(numbers_.emplace(id, number));
    int status = 1;
    try {
      check(::prctl(PR_SET_PDEATHSIG, SIGTERM), "follow the parent process");
      status = work();
    } catch (...) {
      say("ERROR: " + one_line(diagnose_current_exception()));
    }
    ::_exit(status);
  }

  [[nodiscard]] long size() const { return std::ssize(numbers_); }
  void stop() const {
    for (const auto& [id, number] : numbers_) ::kill(id, SIGTERM);  // It may have just ended.
  }

  /// Waits a moment for one to end.
  [[nodiscard]] std::optional<Ended> reap() {
    if (stop_requested() || take_skip_signal()) stop();
    for (const auto& [id, number] : numbers_) {
      int status = 0;
      if (check(::waitpid(id, &status, WNOHANG), "wait for a process") == 0) continue;
      const Ended ended{number, WIFEXITED(status) ? WEXITSTATUS(status) : 1};
      numbers_.erase(pid_t{id});
      return ended;
    }
    std::this_thread::sleep_for(10ms);
    return std::nullopt;
  }

 private:
  std::map<pid_t, long> numbers_;
};

/// Equal seeds would make equal campaigns.
Request with_own_seed(Request request, long number) {
  if (request.flags.seed != 0) request.flags.seed = request.flags.seed % (INT64_MAX / 2) + number;
  return request;
}

Tally total_of(std::span<const Tally> tallies) {
  Tally total{};
  for (const Tally& each : tallies) {
    for (const auto sum : {&Tally::runs, &Tally::out_of_memory, &Tally::timeouts, &Tally::crashes})
      total.*sum += each.*sum;
    for (const auto most : {&Tally::edges, &Tally::features, &Tally::entries})
      total.*most = std::max(total.*most, each.*most);
  }
  return total;
}

}  // namespace

int fuzz_in_processes(const Request& request) {
  const long count = std::min(request.flags.fork, kMostProcesses);
  say(format("INFO: -fork=%ld: fuzzing in separate process(s)", count));
  const ScratchFolder spare_corpus{std::filesystem::absolute(std::filesystem::temp_directory_path())};
  const SharedMemory memory{"beagle-tallies", sizeof(Tally) * static_cast<std::size_t>(count),
                            SharedMemory::Others::kWrite};
  const std::span tallies{reinterpret_cast<Tally*>(memory.data()), static_cast<std::size_t>(count)};
  Children children;
  for (long number = 0; number < count; ++number) {
    Request own = with_own_seed(request, number);
    own.flags.verbosity = 0;
    if (own.flags.runs > 0) own.flags.runs = own.flags.runs / count + (number < own.flags.runs % count);
    if (own.inputs.empty()) own.inputs = {spare_corpus.path()};
    children.start(number, [&] { return fuzz(own, &tallies[static_cast<std::size_t>(number)]); });
  }

  const auto start = std::chrono::steady_clock::now();
  std::uint64_t seconds = 0;
  int status = 0;
  for (std::uint64_t next_line = 2; children.size() > 0;) {
    if (const auto ended = children.reap(); ended && ended->status != 0 && status == 0) {
      status = ended->status;
      children.stop();
    }
    seconds = static_cast<std::uint64_t>((std::chrono::steady_clock::now() - start) / 1s);
    if (seconds < next_line && children.size() > 0) continue;
    next_line = seconds + std::min<std::uint64_t>(seconds, 60);
    const Tally all = total_of(tallies);
    say(format("#%" PRIu64 ": cov: %" PRIu64 " ft: %" PRIu64 " corp: %" PRIu64 " exec/s %" PRIu64
               " oom/timeout/crash: %" PRIu64 "/%" PRIu64 "/%" PRIu64 " time: %" PRIu64
               "s job: %ld dft_time: 0",
               all.runs, all.edges, all.features, all.entries, all.runs / std::max<std::uint64_t>(seconds, 1),
               all.out_of_memory, all.timeouts, all.crashes, seconds, count));
  }
  if (status == 0 && stop_requested()) status = interrupted();
  if (request.flags.print_final_stats != 0)
    say(format("stat::number_of_executed_units: %" PRIu64, total_of(tallies).runs));
  say(format("INFO: exiting: %d time: %" PRIu64 "s", status, seconds));
  return status;
}

int run_jobs(const Request& request) {
  const long jobs = request.flags.jobs;
  const long usual = std::max(std::ssize(allowed_cores()) / 2, 1L);
  const long workers =
      std::min({request.flags.workers > 0 ? request.flags.workers : usual, jobs, kMostProcesses});
  if (workers > 1) say(format("Running %ld workers", workers));
  const auto log_of = [](long job) { return format("fuzz-%ld.log", job); };
  const auto do_job = [&](long job) {
    const UniqueFd log{
        check(::open(log_of(job).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666),
              "write " + log_of(job))};
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      check(::dup2(log.get(), stream), "write " + log_of(job));
    return request.flags.fork > 0 ? fuzz_in_processes(with_own_seed(request, job * kMostProcesses))
                                  : fuzz(with_own_seed(request, job));
  };

  Children children;
  bool failed = false;
  for (long next = 0; children.size() > 0 || (next < jobs && !stop_requested());) {
    if (next < jobs && children.size() < workers && !stop_requested()) {
      say(format("INFO: job %ld writes to %s", next, log_of(next).c_str()));
      children.start(next, [&] { return do_job(next); });
      ++next;
    } else if (const auto ended = children.reap()) {
      failed |= ended->status != 0 && ended->status != wire::libfuzzer::kInterruptedStatus;
      say(format("================== Job %ld exited with exit code %d ============", ended->number,
                 ended->status));
      if (std::error_code error; std::filesystem::exists(log_of(ended->number), error))
        show(STDERR_FILENO, as_text(read_file(log_of(ended->number))));
    }
  }
  return failed ? 1 : stop_requested() ? interrupted() : 0;
}

}  // namespace beagle::libfuzzer
