#include "tools/fuzz/summary.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "engine/bugs/origins.h"
#include "engine/bugs/replay_command.h"
#include "engine/bugs/suspects.h"
#include "tools/cli/checks_text.h"
#include "tools/cli/layout.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

std::string_view words_for(StopReason reason) {
  switch (reason) {
    case StopReason::kTimeLimit:
      return "at the time limit";
    case StopReason::kRunLimit:
      return "at the run limit";
    case StopReason::kFirstCrash:
      return "at the first crash";
    case StopReason::kRequested:
      break;
  }
  return "on request";
}

std::optional<fs::path> first_saved(const fs::path& folder) {
  std::optional<fs::path> first;
  std::error_code error;
  for (fs::directory_iterator entry{folder, error}, end; entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with("id:") && (!first || entry->path() < *first))
      first = *entry;
  }
  return first;
}

}  // namespace

std::string closing_summary(const CampaignOptions& options, const JobResult& job, const Terminal& terminal,
                            const std::string& about_bugs) {
  const auto& [result, bugs, crashing_seeds, change, workers, failure] = job;
  const fs::path place = workers.empty() ? options.output : workers;
  const Status& s = result.status;
  const auto saved_in = [&](const std::string& what, Shelf folder, Ink ink) {
    return terminal.paint(ink, what) + " in " + printable((place / folder).string()) + "\n";
  };
  std::string text = "Stopped " + std::string{words_for(result.reason)} + ": " +
                     count_of(s.runs, "run", "runs") + " in " + duration_text(s.run_time) + ", " +
                     with_commas(static_cast<std::uint64_t>(s.runs_per_second)) + "/s in " +
                     std::string{name_of(s.exec_mode)} + " mode" +
                     (s.workers > 1 ? ", by " + count_of(s.workers, "worker", "workers") : "") + ".\n";
  text += saved_in(with_commas(s.edges_found) + " of " + count_of(s.edges_total, "edge", "edges") +
                       " reached by " + count_of(s.corpus_count, "input", "inputs"),
                   Shelf::kQueue, Ink::kPlain);
  if (s.options_learnt > 0) {
    text += "It learnt " + count_of(s.options_learnt, "option", "options") +
            "; afl-report lists the code that each opened.\n";
  } else if (options.target.fuzz_options) {
    text += terminal.paint(Ink::kWarning, "It learnt no option.") +
            " Give it more time, or name some with --option-list.\n";
  }
  if (s.checksums > 0)
    text += "It fuzzed past " + count_of(s.checksums, "checksum", "checksums") +
            ", and repaired what it saved." +
            (s.checked_runs > 0 ? " Sanitizers saw no other run past that point.\n" : "\n");
  if (s.stalled_runs > 0) {
    text += terminal.paint(Ink::kWarning, "It has stalled: no new edge in the last " +
                                              with_commas(s.stalled_runs) + " runs.") +
            " Other kinds of seeds, a dictionary (-x) or other options for the target will help more than "
            "time.\n";
  }
  if (const std::string checks = checks_text(s, options.checking.wanted(), bugs ? &*bugs : nullptr);
      !checks.empty())
    text += checks + "\n";
  if (s.saved_checked > 0) {
    text += saved_in(
        count_of(s.saved_checked, "input that fails", "inputs that fail") + " only in a checking build",
        Shelf::kChecked, Ink::kWarning);
  }
  if (s.total_timeouts > 0) {
    text += count_of(s.total_timeouts, "run", "runs") + " exceeded the timeout of " +
            with_commas(static_cast<std::uint64_t>(s.timeout.count())) + " ms; " +
            (s.saved_hangs == 0 ? "none was saved as a hang"
                                : count_of(s.saved_hangs, "was saved as a hang", "were saved as hangs")) +
            ".\n";
  }
  if (s.waiting_timeouts > 0) {
    text += saved_in(
        count_of(s.waiting_timeouts, "timeout", "timeouts") + " that the campaign had no time to confirm",
        Shelf::kTimeouts, Ink::kWarning);
  }
  if (crashing_seeds > 0) {
    text +=
        terminal.paint(Ink::kBad, count_of(crashing_seeds, "seed crashes", "seeds crash") + " the target.") +
        "\n";
  }
  if (s.saved_hangs > 0)
    text += saved_in(count_of(s.saved_hangs, "hang", "hangs"), Shelf::kHangs, Ink::kWarning);
  if (s.unconfirmed_crashes > 0) {
    const std::string sequences =
        s.sequence_crashes > 0 ? " (" + with_commas(s.sequence_crashes) + " with a sequence that does)" : "";
    text += saved_in(count_of(s.unconfirmed_crashes, "crash", "crashes") +
                         " that the input alone does not repeat" + sequences,
                     Shelf::kUnconfirmed, Ink::kWarning);
  }
  if (s.saved_crashes == 0) {
    // The list of bugs may hold those of other instances, of earlier starts, and of slow inputs.
    const auto crashes = [](const Bug& bug) {
      return !bug.gone && bug.fault.kind != kHang && !is_advisory(bug.fault, bug.invocation);
    };
    const bool cleared =
        bugs ? !bugs->incomplete() && std::ranges::none_of(bugs->bugs, crashes) : s.waiting_timeouts == 0;
    if (s.unconfirmed_crashes == 0 && s.total_crashes > 0 && !options.crash_exploration) {
      text +=
          count_of(s.total_crashes, "run", "runs") + " crashed, but there is no file of any in crashes/. ";
    } else if (s.unconfirmed_crashes == 0 && crashing_seeds == 0 && cleared) {
      text += workers.empty() ? "No crashes. " : "The workers saved no crash. ";
    }
    return text + "To go on, run afl-fuzz with the same -o.\n" + about_bugs;
  }
  text += saved_in(count_of(s.saved_crashes, "crash", "crashes"), Shelf::kCrashes, Ink::kBad) + about_bugs;
  for (const fs::path& folder : campaign_folders(options.output)) {
    const std::optional<fs::path> crash = first_saved(folder / Shelf::kCrashes);
    if (!crash) continue;
    // An earlier start may have saved it, with another command.
    const std::shared_ptr<const Invocation> origin = Origins{}.of_file(*crash);
    std::error_code error;
    const bool here = !origin || origin->directory.empty() || origin->directory == fs::current_path(error);
    return text + "Replay the first with:\n  " +
           (here ? "" : "cd " + pasteable(origin->directory.native()) + " && ") +
           replay_command(origin ? origin->target : options.target, here ? *crash : fs::absolute(*crash)) +
           "\n";
  }
  return text;
}

std::string next_steps(const BugList& list, const Status& status, const fs::path& campaign) {
  const std::string folder = pasteable(campaign.native());
  const bool open = std::ranges::any_of(list.bugs, [](const Bug& bug) { return !bug.gone; });
  // Without source there is neither a sanitizer to add nor a line to show.
  if (list.usual.target.emulated) return "Next: afl-report " + folder + " for a page about the campaign.\n";
  std::string text;
  if (list.usual.build.sanitizers.empty() && status.checked_runs == 0 && status.building.empty())
    text += "The target has no sanitizer, so most memory errors go unseen: build it with AFL_USE_ASAN=1.\n";
  text += "Next: afl-report " + folder + (open ? " for the bugs and" : " for") +
          " the code that was never reached";
  return text + (open ? "; afl-triage " + folder + " after a fix.\n" : ".\n");
}

}  // namespace beagle
