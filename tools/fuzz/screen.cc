#include "tools/fuzz/screen.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text.h"
#include "base/version.h"
#include "tools/cli/checks_text.h"
#include "tools/cli/layout.h"

namespace beagle {
namespace {

// Where a figure turns to a warning colour.
constexpr double kSlowRunsPerSecond = 100;
constexpr double kLowStability = 90;

constexpr std::size_t kWidest = 100;
constexpr std::size_t kLabelWidth = 12;

struct Span {
  std::string text;
  Ink ink = Ink::kPlain;
};
using Line = std::vector<Span>;

struct Field {
  std::string_view label;
  std::string value;
  Ink ink = Ink::kPlain;
};

struct Panel {
  std::string_view title;
  std::vector<Field> fields;
};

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
           s.stalled_runs > 0 ? Field{"stalled", "try new seeds", Ink::kWarning}
                              : Field{"cycles", with_commas(s.cycles_done)}}};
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

/// Lays lines out in two columns, and cuts whatever the terminal has no room for.
class Canvas {
 public:
  // The last column stays empty: terminals disagree on what writing there does to the cursor.
  explicit Canvas(const Terminal& terminal)
      : terminal_{terminal}, width_{std::min(terminal.columns - 1, kWidest)}, half_{width_ / 2} {}

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t half() const { return half_; }
  [[nodiscard]] std::size_t rows_left() const { return terminal_.rows - lines_.size(); }
  [[nodiscard]] std::string text() const { return join(lines_, "\n"); }

  void add(const Line& line) { add_row(render(line, width_)); }
  void add(const Line& left, const Line& right) {
    add_row(render(left, half_) + render(right, width_ - half_));
  }

  void add(const Panel& left, const Panel& right) {
    const auto cell = [](const Field& field) -> Line {
      return {{" " + pad_right(field.label, kLabelWidth), Ink::kDim}, {field.value, field.ink}};
    };
    add(heading(left.title, half_ - std::min<std::size_t>(half_, 1)), heading(right.title, width_ - half_));
    for (std::size_t i = 0; i < left.fields.size(); ++i) add(cell(left.fields[i]), cell(right.fields[i]));
  }

  [[nodiscard]] Line heading(std::string_view title, std::size_t width) const {
    std::string rule;
    for (std::size_t i = width_of(title) + 1; i < width; ++i) rule += terminal_.utf8 ? "─" : "-";
    return {{std::string{title} + " ", Ink::kAccent}, {rule, Ink::kDim}};
  }

 private:
  void add_row(std::string row) {
    if (rows_left() > 0) lines_.push_back(std::move(row));
  }

  /// Exactly `width` columns.
  [[nodiscard]] std::string render(const Line& line, std::size_t width) const {
    std::string text;
    for (Span span : line) {
      const auto not_ascii = [](char c) { return (c & 0x80) != 0; };
      if (!terminal_.utf8) std::replace_if(span.text.begin(), span.text.end(), not_ascii, '?');
      const std::string part = clip(span.text, width);
      width -= width_of(part);
      text += terminal_.paint(span.ink, part);
    }
    return text + std::string(width, ' ');
  }

  const Terminal& terminal_;
  std::size_t width_;
  std::size_t half_;
  std::vector<std::string> lines_;
};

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

}  // namespace

std::string status_screen(const Status& status, std::string_view message, const Terminal& terminal) {
  Canvas frame{terminal};
  add_title(frame, status);
  frame.add(campaign_panel(status), findings_panel(status));
  frame.add(coverage_panel(status), queue_panel(status));
  frame.add({{" " + pad_right("schedule", kLabelWidth), Ink::kDim},
             {printable(status.seed_scheduler + ", energy " + status.energy_scheduler)}});
  if (const std::string checks = brief_checks(status); !checks.empty()) {
    const std::string saved = status.saved_checked > 0 ? brief(status.saved_checked) + " saved; " : "";
    frame.add({{" " + pad_right("checked", kLabelWidth), Ink::kDim}, {saved, Ink::kBad}, {checks}});
  }

  std::vector<std::string> foot =
      wrap(message.empty() ? "Ctrl-C stops; the same command resumes." : message, frame.width());
  foot.resize(std::min<std::size_t>(foot.size(), 2));
  if (frame.rows_left() > foot.size() + 1)
    add_operator_mix(frame, status, frame.rows_left() - foot.size() - 1, terminal);
  for (const std::string& line : foot) frame.add({{line, message.empty() ? Ink::kDim : Ink::kWarning}});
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
