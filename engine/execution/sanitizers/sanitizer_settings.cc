#include "engine/execution/sanitizers/sanitizer_settings.h"

#include <algorithm>

#include "base/error.h"
#include "base/text_file.h"

namespace beagle {
namespace {

constexpr std::string_view kSeparators = " ,:\n\t\r";
constexpr std::size_t kLargestFile = 32U << 10;
/// Files may include each other.
constexpr int kMostFiles = 16;

void parse(std::string_view text, SanitizerSettings& settings, int& files_left);

bool include(const std::string& path, SanitizerSettings& settings, int& files_left) {
  std::error_code error;
  if (--files_left < 0 || !std::filesystem::is_regular_file(path, error)) return false;
  try {
    parse(as_text(read_small_file(path, kLargestFile)), settings, files_left);
    return true;
  } catch (const UserError&) {
    return false;  // The sanitizer says so, if it minds.
  }
}

void parse(std::string_view text, SanitizerSettings& settings, int& files_left) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || text.find_first_of(kSeparators) < equals) return;
    SanitizerSetting setting{std::string{text.substr(0, equals)}, {}};
    text.remove_prefix(equals + 1);
    const bool quoted = text.starts_with('\'') || text.starts_with('"');
    const std::size_t end =
        quoted ? text.find(text.front(), 1) : std::min(text.find_first_of(kSeparators), text.size());
    if (end == std::string_view::npos) return;
    setting.value = quoted ? text.substr(1, end - 1) : text.substr(0, end);
    text.remove_prefix(quoted ? end + 1 : end);
    const bool includes = setting.key == "include" || setting.key == "include_if_exists";
    if (!includes || !include(setting.value, settings, files_left)) settings.push_back(std::move(setting));
  }
}

}  // namespace

SanitizerSettings parse_sanitizer_settings(std::string_view text) {
  SanitizerSettings settings;
  int files_left = kMostFiles;
  parse(text, settings, files_left);
  return settings;
}

std::string to_text(const SanitizerSettings& settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    const bool plain = !value.empty() && value.find_first_of(kSeparators) == std::string::npos;
    const char* const mark = plain ? "" : value.find('\'') == std::string::npos ? "'" : "\"";
    text.append(text.empty() ? "" : ":").append(key).append("=").append(mark).append(value).append(mark);
  }
  return text;
}

}  // namespace beagle
