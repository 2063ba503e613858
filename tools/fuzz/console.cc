#include "tools/fuzz/console.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/triage/gate.h"

namespace beagle {
namespace {

constexpr std::size_t kMostHeldBack = 100;
/// Log lines thin out to this, so that a week's log stays readable.
constexpr std::chrono::seconds kLongestLogInterval{60};

/// A target that reads its input nearly always shows something new by then.
constexpr std::uint64_t kRunsBeforeDoubt = 20'000;
constexpr std::string_view kBarren =
    "No input has reached new code yet. Check that the target accepts its arguments, and that @@ is among "
    "them "
    "if it reads a file.";

std::string_view name_of(FindingKind kind) {
  switch (kind) {
    case FindingKind::kCrash:
      return "Crash";
    case FindingKind::kHang:
      return "Hang";
    case FindingKind::kOutOfMemory:
      return "Out of memory";
    case FindingKind::kSequenceCrash:
      return "Crash that needs earlier inputs";
    case FindingKind::kChecked:
      return "Failed a check";
    case FindingKind::kUnconfirmedCrash:
      break;
  }
  return "Crash that did not repeat";
}

}  // namespace

Console::Console(bool status_screen, const StopRules& stop_rules)
    : wants_screen_{status_screen && Terminal::of(STDOUT_FILENO).interactive}, stop_rules_{stop_rules} {
  catch_skip_signal();
}

Console::~Console() {
  screen_.reset();
  for (const std::string& line : held_back_) show(STDOUT_FILENO, line + "\n");
}

void Console::say(std::string line) {
  loading_bar_.erase();
  if (!screen_) return show(STDOUT_FILENO, line + "\n");
  if (held_back_.size() == kMostHeldBack) held_back_.pop_front();
  held_back_.push_back(std::move(line));
}

void Console::notice(const std::string& message) { say(view_.message = message); }

void Console::warning(const std::string& message) { notice("Warning: " + message); }

void Console::loading(std::size_t done, std::size_t total) {
  loading_bar_.update(static_cast<double>(done) / static_cast<double>(std::max<std::size_t>(total, 1)),
                      "Tried " + with_commas(done) + " of " + count_of(total, "input", "inputs"));
}

void Console::progress(const Status& status) {
  loading_bar_.erase();
  warn_if_barren(status);
  if (const auto reason = stop_rules_.reason_to_stop(status); reason && !std::exchange(rule_met_, true)) {
    notice("Stopping: " + *reason + ".");
    stop_due_ = true;
  }
  wants_screen_ ? draw(status) : log_progress(status);
}

void Console::draw(const Status& status) {
  constexpr std::size_t kMostPoints = 256;
  std::vector<std::uint32_t>& trend = view_.trend;
  if (frames_++ % frames_per_point_ == 0) trend.push_back(status.edges_found);
  if (trend.size() == kMostPoints) {
    for (std::size_t i = 0; i < kMostPoints / 2; ++i) trend[i] = trend[2 * i];
    trend.resize(kMostPoints / 2);
    frames_per_point_ *= 2;
  }
  if (!screen_) screen_.emplace();
  for (char key = 0; (key = screen_->take_key()) != 0;) view_.shows_schedulers ^= key == 's' || key == 'S';
  screen_->draw(status_screen(status, view_, Terminal::of(STDOUT_FILENO)));
}

void Console::warn_if_barren(const Status& status) {
  const bool found = status.corpus_found + status.corpus_imported > 0;
  if (found && view_.message.ends_with(kBarren)) view_.message.clear();
  const std::uint64_t havoc_runs = status.yield_of("havoc").runs;
  // Without instrumentation there are no edges, and nothing is ever found.
  if (found || status.edges_found == 0 || havoc_runs < kRunsBeforeDoubt) return;
  if (!std::exchange(doubted_, true)) warning(std::string{kBarren});
}

void Console::log_progress(const Status& status) {
  const auto now = std::chrono::steady_clock::now();
  if (!last_logged_) {
    say("All set and ready to roll!");  // AFL's words, which build checks look for.
    say(opening_line(status));
  } else if (now - *last_logged_ >= log_interval_) {
    say(status_line(status));
    log_interval_ = std::min(log_interval_ + std::chrono::seconds{5}, kLongestLogInterval);
  } else {
    return;
  }
  last_logged_ = now;
}

void Console::finding(FindingKind kind, const std::filesystem::path& path) {
  // The screen counts findings, and the closing summary says where they are.
  if (!screen_) say(std::string{name_of(kind)} + ": " + printable(path.string()));
}

void Console::bug_changed(const Bug& bug) { say("Bug " + bug_line(bug)); }

void Console::bugs_listed(const BugList& list) {
  if (!wants_screen_) return;
  view_.lists_bugs = true;
  view_.built_in = list.usual.build.sanitizers;
  view_.bugs.clear();
  for (const Bug* bug : list.by_severity()) {
    if (!bug->gone) view_.bugs.push_back(bug_line(*bug));
  }
}

bool Console::stop_requested() { return std::exchange(stop_due_, false) || beagle::stop_requested(); }

bool Console::take_skip_request() { return take_skip_signal(); }

}  // namespace beagle
