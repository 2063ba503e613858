#pragma once

#include <string>
#include <string_view>

namespace beagle {

/// `text` with control characters and invalid UTF-8 spelled as \xHH, so that a terminal only shows it.
[[nodiscard]] std::string printable(std::string_view text);

/// printable(text) in single quotes: how messages name a user's file or word.
[[nodiscard]] std::string quote(std::string_view text);

/// `word` as one shell word, quoted only if it needs to be.
[[nodiscard]] std::string shell_word(std::string_view word);

/// printf into a string.
[[nodiscard, gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

}  // namespace beagle
