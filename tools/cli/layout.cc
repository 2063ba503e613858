#include "tools/cli/layout.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace beagle {
namespace {

/// The columns of the character that starts with `byte`. From U+3000 up most characters take two, and
/// erring on that side only shortens a line.
std::size_t columns_of(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  if ((value & 0xc0) == 0x80) return 0;
  return value >= 0xe3 ? 2 : 1;
}

std::string padding(std::string_view text, std::size_t width) {
  std::string spaces(width - std::min(width, width_of(text)), ' ');
  return spaces;
}

}  // namespace

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  for (const char byte : text) width += columns_of(byte);
  return width;
}

std::string pad_right(std::string_view text, std::size_t width) {
  return std::string{text} + padding(text, width);
}

std::string pad_left(std::string_view text, std::size_t width) { return padding(text, width).append(text); }

std::string clip(std::string_view text, std::size_t width) {
  if (width_of(text) <= width) return std::string{text};
  const std::string mark(std::min<std::size_t>(width, 2), '.');
  std::size_t end = 0;
  for (std::size_t used = mark.size(); (used += columns_of(text[end])) <= width;) ++end;
  return std::string{text.substr(0, end)} + mark;
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (lines.empty() || width_of(lines.back()) + 1 + width_of(word) > width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

std::string shell_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::transform(words.begin(), words.end(), quoted.begin(), shell_word);
  return join(quoted, " ");
}

std::optional<std::vector<std::string>> split_shell_line(std::string_view line) {
  const auto one_of = [](char c, std::string_view set) { return set.find(c) != std::string_view::npos; };
  std::vector<std::string> words;
  bool in_word = false;
  char open_quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (open_quote == 0 && one_of(c, " \t\n")) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes = c == '\\' && i + 1 < line.size() &&
                         (open_quote == 0 || (open_quote == '"' && one_of(line[i + 1], "\"\\$`")));
    if (c == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && one_of(c, "'\"")) {
      open_quote = c;
    } else {
      words.back() += escapes ? line[++i] : c;
    }
  }
  if (open_quote != 0) return std::nullopt;
  return words;
}

std::string abbreviated(double number) {
  if (number < 9999.5) return format("%.0f", number);
  for (const char unit : {'k', 'M', 'G', 'T', 'P'}) {
    number /= 1000;
    if (number < 999.5) return format("%.*f%c", number < 9.995 ? 2 : number < 99.95 ? 1 : 0, number, unit);
  }
  return format("%.1fE", number / 1000);
}

std::string duration_text(std::chrono::duration<double> duration) {
  const auto seconds = static_cast<long>(std::max(duration.count(), 0.0));
  if (seconds < 60) return format("%ld s", seconds);
  if (seconds < 3600) return format("%ld min %02ld s", seconds / 60, seconds % 60);
  if (seconds < 86400) return format("%ld h %02ld min", seconds / 3600, seconds / 60 % 60);
  return format("%ld d %ld h", seconds / 86400, seconds / 3600 % 24);
}

}  // namespace beagle
