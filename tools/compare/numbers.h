#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

// For what other programs print.
namespace beagle::compare {

[[nodiscard]] inline std::optional<std::uint64_t> leading_number(std::string_view text) {
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

/// The number that follows the first `label` in `text`, after any of `separators`.
[[nodiscard]] inline std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label,
                                                               std::string_view separators = " :") {
  const std::size_t place = text.find(label);
  if (place == std::string_view::npos) return std::nullopt;
  return leading_number(
      text.substr(std::min(text.find_first_not_of(separators, place + label.size()), text.size())));
}

}  // namespace beagle::compare
