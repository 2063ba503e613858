#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace beagle {

/// `text` with control characters and invalid UTF-8 spelled as \xHH, so that a terminal only shows it.
[[nodiscard]] std::string printable(std::string_view text);

/// printable(text) in single quotes: how messages name a user's file or word.
[[nodiscard]] std::string quote(std::string_view text);

/// `word` as one shell word, quoted only if it needs to be.
[[nodiscard]] std::string shell_word(std::string_view word);

template <typename Words>
[[nodiscard]] std::string join(const Words& words, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& word : words) {
    text.append(before).append(word);
    before = separator;
  }
  return text;
}

/// 1234567 as "1,234,567".
[[nodiscard]] std::string with_commas(std::uint64_t number);
/// "1 crash", "2 crashes".
[[nodiscard]] std::string count_of(std::uint64_t number, std::string_view one, std::string_view several);

/// printf into a string.
[[nodiscard, gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

}  // namespace beagle
