#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"
#include "tools/cli/layout.h"
#include "tools/cli/terminal.h"

namespace beagle::screen {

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

/// Lays lines out in two columns, and cuts whatever the terminal has no room for.
class Canvas {
 public:
  static constexpr std::size_t kLabelWidth = 12;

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

  void add_field(const Field& field) { add(cell(field)); }
  void add(const Panel& left, const Panel& right) {
    add(heading(left.title, half_ - std::min<std::size_t>(half_, 1)), heading(right.title, width_ - half_));
    for (std::size_t i = 0; i < left.fields.size(); ++i) add(cell(left.fields[i]), cell(right.fields[i]));
  }

  [[nodiscard]] Line heading(std::string_view title, std::size_t width) const {
    std::string rule;
    for (std::size_t i = width_of(title) + 1; i < width; ++i) rule += terminal_.utf8 ? "─" : "-";
    return {{std::string{title} + " ", Ink::kAccent}, {rule, Ink::kDim}};
  }

 private:
  static constexpr std::size_t kWidest = 100;

  [[nodiscard]] static Line cell(const Field& field) {
    return {{" " + pad_right(field.label, kLabelWidth), Ink::kDim}, {field.value, field.ink}};
  }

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

}  // namespace beagle::screen
