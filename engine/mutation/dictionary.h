#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace beagle {

inline constexpr std::size_t kMaxTokenSize = 128;
inline constexpr std::size_t kMaxDictionaryBytes = 64U << 20;

using Warn = std::function<void(const std::string&)>;

/// The tokens of a dictionary in AFL's or libFuzzer's syntax, in order, up to `max_level`. Accepts UTF-8 and
/// UTF-16, any line ending and trailing comments. Throws a UserError that names `file` and the first bad
/// line; a token that is merely empty or too long is skipped with a warning.
[[nodiscard]] std::vector<Bytes> parse_dictionary(ByteView contents, std::string_view file,
                                                  unsigned max_level, const Warn& warn);

/// Loads an argument of -x: FILE, FILE@LEVEL, or a folder with one token in each file.
[[nodiscard]] std::vector<Bytes> load_dictionary(const std::string& argument, const Warn& warn);

}  // namespace beagle
