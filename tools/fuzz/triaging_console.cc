#include "tools/fuzz/triaging_console.h"

#include "base/coprocess.h"
#include "engine/execution/target_file.h"
#include "tools/cli/command.h"

namespace beagle {

namespace fs = std::filesystem;

TriagingConsole::TriagingConsole(const FuzzOptions& options)
    : Console{options.status_screen, options.stop_rules},
      options_{options},
      program_{find_program(options.campaign.target.command.front()).value_or("")},
      adviser_{program_} {}

void TriagingConsole::opened(const fs::path& folder) {
  open(folder, [folder] { return std::vector{folder}; });
}

void TriagingConsole::open(const fs::path& home, std::function<std::vector<fs::path>()> instances) {
  const CampaignOptions& campaign = options_.campaign;
  if (campaign.target.instrumented && !(campaign.target.emulated && campaign.target.cover_libraries)) {
    if (const std::optional<std::string> advice = advice_on_libraries(program_, campaign.target.emulated)) {
      notice(*advice);
    }
  }
  if (options_.detect_leaks && !sanitizers_of(program_).can_detect_leaks()) {
    warning("--detect-leaks will find nothing: build the target with AFL_USE_ASAN=1.");
  }
  triage_.emplace(
      campaign, CampaignTriageOptions{.home = home,
                                      .instances = std::move(instances),
                                      .enabled = options_.triage,
                                      .detect_leaks = options_.detect_leaks,
                                      .gated = options_.gate.fail_on_crash,
                                      .workers = options_.workers.value_or(1),
                                      .on_change = [this](const Bug& bug) { notice("Bug " + bug_line(bug)); },
                                      .notice = [this](const std::string& line) { notice(line); }});
}

void TriagingConsole::crashing_seed(const fs::path& path, ByteView bytes) {
  ++crashing_seeds_;
  if (triage_) triage_->seed_crashed(path, bytes);
}

void TriagingConsole::finding(FindingKind kind, const fs::path& path) {
  Console::finding(kind, path);
  if (triage_) triage_->finding_saved(path);
}

void TriagingConsole::passed_over(ByteView input, const RunResult& crash) {
  if (triage_) triage_->crash_passed_over(input, crash);
}

void TriagingConsole::between_visits(const Interlude& campaign) {
  if (const std::optional<std::string> advice = adviser_.advice(campaign)) warning(*advice);
  triage(campaign.keep_going);
}

void TriagingConsole::triage(const std::function<bool()>& keep_going) {
  if (triage_) triage_->take_time(keep_going);
}

std::optional<BugList> TriagingConsole::finish() {
  return triage_ ? triage_->finish(beagle::stop_requested) : std::nullopt;
}

}  // namespace beagle
