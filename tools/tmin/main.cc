// afl-tmin: the smallest input that still does what a given one does.

#include <algorithm>
#include <unordered_set>

#include "base/files.h"
#include "base/text.h"
#include "engine/bugs/examiner.h"
#include "engine/bugs/minimise.h"
#include "engine/storage/test_files.h"
#include "tools/cli/command.h"
#include "tools/cli/inputs.h"
#include "tools/cli/probe.h"
#include "tools/cli/progress.h"
#include "tools/cli/target_options.h"

namespace beagle {
namespace {

using Value = const OptionValue&;

using namespace std::chrono_literals;

struct Options {
  ProbeOptions probe;
  std::filesystem::path input;
  std::filesystem::path output;
  bool failure_is_crash = false;
  bool hang = false;
  bool exact = false;
  Bytes mask;
};

CommandTable table_for(Options& o) {
  return {
      .name = "afl-tmin",
      .synopsis = "-i FILE -o FILE [OPTION]... -- TARGET [ARGUMENT]...",
      .summary =
          "Shrinks an input. One that crashes keeps the same bug, and any other keeps its coverage. Bytes "
          "that "
          "must stay but do not matter become '0'. Ctrl-C writes the best so far.",
      .groups = {{"Input and result",
                  {{.name = "-i",
                    .value = "FILE",
                    .help = "the input",
                    .apply = [&](Value v) { o.input = v.text(); },
                    .required = true},
                   {.name = "-o",
                    .value = "FILE",
                    .help = "where the result goes",
                    .apply = [&](Value v) { o.output = v.text(); },
                    .required = true}}},
                 {"What to keep",
                  {{"-x", "", "an exit code other than 0, as if it were a crash",
                    [&](Value) { o.failure_is_crash = true; }},
                   {"-H", "", "a timeout", [&](Value) { o.hang = true; }},
                   {"-B", "MAP", "the coverage, except what is in this map from 'afl-showmap -b'",
                    [&](Value v) { o.mask = read_file(v.text()); }}}},
                 probe_options(o.probe)},
      .variables = joined(
          {{"AFL_TMIN_EXACT", "", "a crash must keep its coverage too", [&](Value) { o.exact = true; }}},
          probe_variables(o.probe)),
      .example = "afl-tmin -i out/crashes/id:000000* -o small -- ./target @@",
  };
}

bool keep_going() { return !stop_requested(); }

/// What the original input does, and the test of whether another does the same.
class Behaviour {
 public:
  /// `options` must outlive it.
  Behaviour(const Options& options, ByteView original) : options_{options}, probe_{options.probe} {
    const RunResult first = probe_.run_fresh(original);
    outcome_ = first.outcome;
    signal_ = first.signal;
    if ((outcome_ == Outcome::kTimeout) != options.hang) throw timeout_error();
    if (outcome_ == Outcome::kCrash) {
      examiner_.emplace(options.probe.target, ExaminerOptions{.keep_going = keep_going});
      fault_ = examiner_->examine(probe_.as_run(original), examining_limit()).fault;
    }
    keeps_coverage_ = outcome_ == Outcome::kOk || (outcome_ == Outcome::kCrash && options.exact);
    if (!keeps_coverage_) return;
    // A harness's first run may include initialisation that no later one has.
    static_cast<void>(probe_.run(original));
    fill_unmasked(coverage_, probe_.run(original).trace);
  }

  [[nodiscard]] bool shown_by(ByteView input) {
    const RunResult result = probe_.run(input);
    if (result.outcome != outcome_ || result.signal != signal_) return false;
    if (keeps_coverage_) {
      fill_unmasked(scratch_, result.trace);
      if (scratch_ != coverage_) return false;
    }
    if (outcome_ != Outcome::kCrash) return true;
    // Both of these use a new process, in which no earlier input can have caused the crash.
    if (!fault_) return probe_.run_fresh(input).outcome == Outcome::kCrash;
    const std::optional<Fault> fault = examiner_->examine(probe_.as_run(input), examining_limit()).fault;
    return fault && same_fault(*fault, *fault_);
  }

  [[nodiscard]] std::string description() const {
    if (fault_) return "its " + headline(*fault_);
    constexpr const char* kKept[] = {"its coverage", "its failure", "its timeout", "its excess of memory"};
    return kKept[static_cast<int>(outcome_)];
  }

 private:
  [[nodiscard]] UserError timeout_error() const {
    const std::string name = quote(options_.input.string());
    if (options_.hang) {
      return UserError{{"The target does not time out on " + name + ".", "-H keeps a timeout.",
                        "Lower -t, or leave out -H."}};
    }
    return UserError{{"The target times out on " + name + ".",
                      "A run that never ends has no coverage to keep.",
                      "Raise -t, or add -H to keep the timeout."}};
  }

  /// A sanitizer's report takes time that the run itself does not.
  [[nodiscard]] std::chrono::milliseconds examining_limit() const {
    return options_.probe.timeout.value_or(0s) + 5s;
  }

  void fill_unmasked(std::vector<Hit>& hits, Trace trace) const {
    const Bytes& mask = options_.mask;
    hits.assign(trace.begin(), trace.end());
    if (mask.empty()) return;
    std::erase_if(hits, [&](Hit hit) {
      return edge_of(hit) < mask.size() && (mask[edge_of(hit)] & bucket_of(hit)) != 0;
    });
  }

  const Options& options_;
  Probe probe_;
  std::optional<Examiner> examiner_;
  Outcome outcome_ = Outcome::kOk;
  std::uint8_t signal_ = 0;
  std::optional<Fault> fault_;
  bool keeps_coverage_ = false;
  std::vector<Hit> coverage_;
  std::vector<Hit> scratch_;
};

/// For -x: has the executor take the original's own exit code for a crash.
void adopt_exit_code(ProbeOptions& probe, ByteView test) {
  const Replay replay = Replayer{probe.target, false, keep_going}.run(
      test_of(head_of(test), CustomMutators{probe.libraries, 0}.post_process(input_of(test))),
      probe.timeout.value_or(0s));
  if (replay.ending == Replay::Ending::kExited && replay.code != 0)
    probe.target.crash_exit_code = replay.code;
}

struct Shrunk {
  Bytes input;
  std::uint64_t tries = 0;
};

Shrunk shrink(const Bytes& original, Behaviour& behaviour) {
  ProgressBar bar;
  std::uint64_t tries = 0;
  std::size_t size = original.size();
  std::unordered_set<std::size_t> tried;
  const auto keeps = [&](ByteView input) {
    if (!tried.insert(std::hash<std::string_view>{}(as_text(input))).second) return false;
    if (++tries % 16 == 0) {
      bar.update(1 - static_cast<double>(size) / static_cast<double>(original.size()),
                 "Down to " + count_of(size, "byte", "bytes") + " after " + count_of(tries, "try", "tries"));
    }
    try {
      if (!behaviour.shown_by(input)) return false;
    } catch (const UserError&) {
      if (stop_requested()) return false;
      throw;
    }
    size = input.size();
    return true;
  };
  // Small cuts wait until the filling is done: all cuts within a run of '0' are then one and the same try.
  const auto keeps_roughly = [&](ByteView input) {
    constexpr std::size_t kFinestShare = 64;
    return (input.size() == size || size - input.size() >= size / kFinestShare) && keeps(input);
  };
  return {minimise(minimise(original, keeps_roughly, keep_going), keeps, keep_going), tries};
}

int minimise_input(std::span<const std::string> arguments) {
  Options o;
  if (!parse_probe_command(table_for(o), arguments, o.probe)) return 0;
  o.probe.take_inputs_from(o.input);
  const Bytes original = read_input(o.input);
  catch_stop_signals();
  if (o.failure_is_crash) adopt_exit_code(o.probe, original);
  Behaviour behaviour{o, original};
  if (!behaviour.shown_by(original)) {
    show(STDERR_FILENO,
         "Warning: the target does not do the same twice on this input, so little may go. Try -e.\n");
  }
  const Shrunk result = shrink(original, behaviour);
  const OptionWords words = options_of(result.input);
  if (std::error_code error; o.output != "-" && !is_other(o.output, error))
    store_options(o.output, result.input);
  write_output(o.output, input_of(result.input));
  show(o.output == "-" ? STDERR_FILENO : STDOUT_FILENO,
       std::string{stop_requested() ? "Interrupted. " : ""} + "Shrank the input from " +
           with_commas(input_of(original).size()) + " to " +
           count_of(input_of(result.input).size(), "byte", "bytes") + " in " +
           count_of(result.tries, "try", "tries") + ", keeping " + behaviour.description() + ".\n" +
           (words.empty() ? "" : "Its options are: " + printable(shell_line(words)) + "\n"));
  return stop_requested() ? 1 : 0;
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) {
  return beagle::run_command("afl-tmin", argc, argv, beagle::minimise_input);
}
