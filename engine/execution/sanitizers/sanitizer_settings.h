#pragma once

#include <string>
#include <string_view>
#include <vector>

// The syntax of ASAN_OPTIONS and its like.
namespace beagle {

struct SanitizerSetting {
  std::string key;
  std::string value;
};

using SanitizerSettings = std::vector<SanitizerSetting>;

/// In order, with the settings of an included file in its place. It stops where a sanitizer would give up.
[[nodiscard]] SanitizerSettings parse_sanitizer_settings(std::string_view text);

[[nodiscard]] std::string to_text(const SanitizerSettings& settings);

}  // namespace beagle
