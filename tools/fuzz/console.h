#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>

#include "engine/observer.h"
#include "tools/cli/progress.h"
#include "tools/cli/terminal.h"
#include "tools/fuzz/screen.h"
#include "tools/fuzz/stop_rules.h"

namespace beagle {

/// Shows a campaign on standard output, as a status screen on a terminal and as log lines elsewhere, and
/// passes the user's signals on to it.
class Console : public CampaignObserver {
 public:
  Console(bool status_screen, const StopRules& stop_rules);
  /// Gives the terminal back, and prints the messages that came while the screen covered it.
  ~Console() override;

  void notice(const std::string& message) override;
  void warning(const std::string& message) override;
  void loading(std::size_t done, std::size_t total) override;
  void progress(const Status& status) override;
  void finding(FindingKind kind, const std::filesystem::path& path) override;
  void bug_changed(const Bug& bug) override;
  void bugs_listed(const BugList& list) override;
  bool stop_requested() override;
  bool take_skip_request() override;

 private:
  void say(std::string line);
  void warn_if_barren(const Status& status);
  void draw(const Status& status);
  void log_progress(const Status& status);

  bool wants_screen_;
  StopRules stop_rules_;
  bool rule_met_ = false;
  /// A rule asks once, so that the campaign keeps its closing time.
  bool stop_due_ = false;
  bool doubted_ = false;
  ProgressBar loading_bar_;
  std::optional<FullScreen> screen_;
  std::deque<std::string> held_back_;
  ScreenView view_;
  /// Frames so far, and from one point of the trend to the next.
  std::uint64_t frames_ = 0, frames_per_point_ = 1;
  std::optional<std::chrono::steady_clock::time_point> last_logged_;
  std::chrono::seconds log_interval_{5};
};

}  // namespace beagle
