#include "tools/fuzz/screen.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text.h"
#include "base/version.h"
#include "tools/cli/checks_text.h"
#include "tools/cli/layout.h"
#include "tools/fuzz/canvas.h"

namespace beagle {
namespace {

using namespace screen;

// Where a figure turns to a warning colour.
constexpr double kSlowRunsPerSecond = 100;
constexpr double kLowStability = 90;

std::string whole(double number) { return with_commas(static_cast<std::uint64_t>(std::llround(number))); }

std::string brief(std::uint64_t number) { return abbreviated(static_cast<double>(number)); }

std::string ago(const Status& s, std::int64_t date) {
  return date == 0 ? "none yet" : duration_text(std::chrono::seconds{s.now - date}) + " ago";
}

std::string saved_of(std::uint32_t saved, std::uint64_t total) {
  return total <= saved ? brief(saved) : brief(saved) + " (" + brief(total) + " runs)";
}

/// Empty for one.
std::string workers_text(const Status& s, const char* before, const char* after) {
  return s.workers > 1 ? before + count_of(s.workers, "worker", "workers") + after : "";
}

Panel campaign_panel(const Status& s) {
  const bool slow = s.recent_runs_per_second < kSlowRunsPerSecond;
  return {"Campaign",
          {{"run time", duration_text(s.run_time)},
           {"runs", with_commas(s.runs)},
           {"speed", whole(s.recent_runs_per_second) + "/s", slow ? Ink::kWarning : Ink::kBold},
           {"last find", ago(s, s.last_find)},
           {"cycles", with_commas(s.cycles_done)}}};
}

Panel findings_panel(const Status& s) {
  const auto if_any = [](std::uint32_t count, Ink ink) { return count > 0 ? ink : Ink::kPlain; };
  return {"Findings",
          {{"crashes", saved_of(s.saved_crashes, s.total_crashes), if_any(s.saved_crashes, Ink::kBad)},
           {"last crash", ago(s, s.last_crash)},
           {"unconfirmed", brief(s.unconfirmed_crashes), if_any(s.unconfirmed_crashes, Ink::kWarning)},
           {"hangs", saved_of(s.saved_hangs, s.total_timeouts), if_any(s.saved_hangs, Ink::kWarning)},
           {"timeout", with_commas(static_cast<std::uint64_t>(s.timeout.count())) + " ms"}}};
}

Panel coverage_panel(const Status& s) {
  return {"Coverage",
          {{"edges", with_commas(s.edges_found) + format(" (%.1f%%)", s.map_density()), Ink::kBold},
           {"stability", format("%.1f%%", s.stability()),
            s.stability() < kLowStability ? Ink::kWarning : Ink::kPlain},
           {"depth", with_commas(s.max_depth)}}};
}

Panel queue_panel(const Status& s) {
  const auto favoured = [](std::uint32_t all, std::uint32_t some) {
    return brief(all) + " (" + brief(some) + " fav)";
  };
  return {"Queue",
          {{"entries", favoured(s.corpus_count, s.corpus_favoured)},
           {"pending", favoured(s.pending, s.pending_favoured)},
           {"now", format("#%u ", s.current_entry).append(s.operation)}}};
}

void add_title(Canvas& frame, const Status& s) {
  const std::string name = "Beagle " + std::string{kVersion} + "  ";
  const std::string mode = "  " + workers_text(s, "", ", ") + std::string{name_of(s.exec_mode)} + " mode";
  const std::size_t room = frame.width() - std::min(frame.width(), name.size() + mode.size());
  frame.add({{name, Ink::kAccent},
             {pad_right(clip(printable(s.banner), room), room), Ink::kBold},
             {mode, Ink::kGood}});
}

/// In a fixed order if all fit, so that the eye can follow one; else those most chosen.
std::vector<OperatorUse> operators_to_show(std::vector<OperatorUse> operators, std::size_t room) {
  if (operators.size() <= room) return operators;
  std::stable_sort(operators.begin(), operators.end(), [](const OperatorUse& a, const OperatorUse& b) {
    return a.recent_share > b.recent_share;
  });
  operators.resize(room);
  return operators;
}

void add_operator_mix(Canvas& frame, const Status& s, std::size_t rows, const Terminal& terminal) {
  const std::vector<OperatorUse> shown = operators_to_show(s.operators, 2 * rows);
  const std::string some = shown.size() < s.operators.size() ? format("top %zu, ", shown.size()) : "";
  frame.add(frame.heading("Operator mix: " + printable(s.mutation_scheduler) + " (" + some + "share, finds)",
                          frame.width()));

  constexpr std::size_t kFiguresWidth = 13;
  const std::size_t room = frame.half() - std::min(frame.half(), kFiguresWidth);
  std::size_t name_width = 0;
  double largest = 1e-9;
  for (const OperatorUse& use : shown) {
    name_width = std::min(std::max(name_width, width_of(use.name) + 1), room);
    largest = std::max(largest, use.recent_share);
  }
  Terminal plain = terminal;
  plain.colour = false;
  const auto cell = [&](std::size_t index) -> Line {
    if (index >= shown.size()) return {};
    const OperatorUse& use = shown[index];
    return {
        {" " + pad_right(clip(printable(use.name), name_width), name_width), Ink::kDim},
        {plain.bar(use.recent_share / largest, room - name_width < 4 ? 0 : room - name_width), Ink::kAccent},
        {format("%4.0f%%", 100 * use.recent_share) + pad_left(brief(use.finds), 6)}};
  };
  const std::size_t height = (shown.size() + 1) / 2;
  for (std::size_t row = 0; row < height; ++row) frame.add(cell(row), cell(row + height));
}

/// The edges over this start's time, from their least to their most.
std::string trend_text(std::span<const std::uint32_t> edges, std::size_t width, bool utf8) {
  constexpr const char* kBlocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::string_view kMarks = "_.,-=+*#";
  if (edges.empty()) return {};
  const auto [least, most] = std::ranges::minmax(edges);
  const std::size_t columns = std::min(width, edges.size());
  std::string text;
  for (std::size_t column = 1; column <= columns; ++column) {
    const std::size_t level =
        7 * std::size_t{edges[column * edges.size() / columns - 1] - least} / std::max(most - least, 1U);
    text += utf8 ? kBlocks[level] : kMarks.substr(level, 1);
  }
  return text + " +" + with_commas(most - least);
}

std::string sanitizers_text(const Status& s, const ScreenView& view) {
  std::vector<std::string> parts;
  if (!view.built_in.empty()) parts.push_back(join(view.built_in.names(), "+") + " built in");
  if (const std::string checks = brief_checks(s); !checks.empty()) parts.push_back(checks);
  return parts.empty() ? "none" : join(parts, "; ");
}

void add_bugs(Canvas& frame, const Status& s, const ScreenView& view, std::size_t rows) {
  const std::size_t count = view.bugs.size();
  frame.add(frame.heading(count == 0 ? "Bugs" : count_of(count, "bug", "bugs, worst first"), frame.width()));
  const std::size_t shown = count <= rows ? count : rows - 1;
  for (const std::string& line : std::span{view.bugs}.first(shown)) frame.add({{" " + line, Ink::kBad}});
  if (shown < count) frame.add({{" and " + with_commas(count - shown) + " more", Ink::kDim}});
  if (count > 0) return;
  const bool findings = s.saved_crashes + s.saved_hangs + s.saved_checked + s.unconfirmed_crashes > 0;
  frame.add({{!view.lists_bugs ? " Findings are not being grouped into bugs; afl-triage can do that later."
              : findings       ? " None listed yet; findings are being examined."
                               : " None yet.",
              Ink::kDim}});
}

}  // namespace

std::string advice_for(const Status& s, const ScreenView& view) {
  if (s.total_crashes > s.runs / 10 && !view.bugs.empty())
    return "Over a tenth of the runs crash. Fix the listed bugs to reach the code behind them.";
  if (view.built_in.empty() && s.checked_runs == 0 && s.building.empty() && view.lists_bugs)
    return "No sanitizer is at work, so most memory errors go unseen. See --sanitizers.";
  if (s.stability() < kLowStability)
    return "One input takes different paths. Take out clocks and random numbers.";
  if (s.recent_runs_per_second < kSlowRunsPerSecond)
    return "The target is slow. Try smaller seeds, or a lower -t.";
  if (s.stalled_runs > 0)
    return "It has stalled. Add other kinds of seeds, a dictionary (-x) or --fuzz-options.";
  if (!view.bugs.empty())
    return "Read the first bug's report.txt in the folder bugs. Fuzzing can go on meanwhile.";
  return "Nothing is amiss. Let it run while the edges rise.";
}

std::string status_screen(const Status& status, const ScreenView& view, const Terminal& terminal) {
  constexpr std::size_t kTrendWidth = 48;
  Canvas frame{terminal};
  add_title(frame, status);
  frame.add(campaign_panel(status), findings_panel(status));
  frame.add(coverage_panel(status), queue_panel(status));
  std::vector<Line> foot;
  const auto add_to_foot = [&](const std::string& text, Ink ink) {
    const std::vector<std::string> lines = wrap(text, frame.width());
    for (std::size_t i = 0; i < std::min<std::size_t>(lines.size(), 2); ++i)
      foot.push_back({{lines[i], ink}});
  };
  if (view.shows_schedulers) {
    frame.add_field({"schedule", printable(status.seed_scheduler + ", energy " + status.energy_scheduler)});
  } else {
    frame.add_field({"trend", trend_text(view.trend, kTrendWidth, terminal.utf8), Ink::kAccent});
    frame.add_field({"sanitizers", sanitizers_text(status, view)});
    add_to_foot("Advice: " + advice_for(status, view), Ink::kPlain);
  }
  if (!view.message.empty()) add_to_foot(view.message, Ink::kWarning);
  add_to_foot(std::string{view.shows_schedulers ? "S shows the bugs." : "S shows the schedulers."} +
                  " Ctrl-C stops; the same command resumes.",
              Ink::kDim);
  if (frame.rows_left() > foot.size() + 1) {
    const std::size_t rows = frame.rows_left() - foot.size() - 1;
    view.shows_schedulers ? add_operator_mix(frame, status, rows, terminal)
                          : add_bugs(frame, status, view, rows);
  }
  for (const Line& line : foot) frame.add(line);
  return frame.text();
}

std::string opening_line(const Status& s) {
  return "Fuzzing " + quote(s.banner) + workers_text(s, " with ", "") + " in " +
         std::string{name_of(s.exec_mode)} + " mode from " + count_of(s.corpus_count, "input", "inputs") +
         ": mutations by " + printable(s.mutation_scheduler) + ", seeds by " + printable(s.seed_scheduler) +
         ", timeout " + std::to_string(s.timeout.count()) + " ms, random seed " +
         std::to_string(s.random_seed) + ".";
}

std::string status_line(const Status& s) {
  const std::string checks = brief_checks(s);
  return "[" + duration_text(s.run_time) + "] " + count_of(s.runs, "run", "runs") + ", " +
         whole(s.recent_runs_per_second) + "/s (" + std::string{name_of(s.exec_mode)} + "), " +
         count_of(s.edges_found, "edge", "edges") + ", " + with_commas(s.corpus_count) + " in queue, " +
         count_of(s.saved_crashes, "crash", "crashes") + ", " + count_of(s.saved_hangs, "hang", "hangs") +
         (checks.empty() ? "" : "; checked: " + checks);
}

}  // namespace beagle
