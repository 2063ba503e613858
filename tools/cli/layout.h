#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

// Text for people to read. All of it is printable UTF-8, and widths are in terminal columns.
namespace beagle {

[[nodiscard]] std::size_t width_of(std::string_view text);
[[nodiscard]] std::string pad_right(std::string_view text, std::size_t width);
[[nodiscard]] std::string pad_left(std::string_view text, std::size_t width);
/// Cuts what does not fit, and marks the cut with "..".
[[nodiscard]] std::string clip(std::string_view text, std::size_t width);
/// Breaks at spaces. A word longer than `width` keeps a line to itself.
[[nodiscard]] std::vector<std::string> wrap(std::string_view text, std::size_t width);

/// A line that a shell splits into `words` again.
[[nodiscard]] std::string shell_line(const std::vector<std::string>& words);
/// Splits at blanks as a shell does, minding quotes and backslashes but expanding nothing. Gives nothing if
/// a quotation is left open.
[[nodiscard]] std::optional<std::vector<std::string>> split_shell_line(std::string_view line);

/// 1234567 as "1.23M": at most six columns.
[[nodiscard]] std::string abbreviated(double number);
/// The two largest units, as in "3 min 05 s".
[[nodiscard]] std::string duration_text(std::chrono::duration<double> duration);

}  // namespace beagle
