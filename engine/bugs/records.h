#pragma once

#include <filesystem>

#include "base/json.h"
#include "base/text_file.h"

// Reads what triage has stored. A file that is missing reads as an empty one.
namespace beagle {

[[nodiscard]] inline Bytes contents_of(const std::filesystem::path& path) {
  constexpr std::size_t kLargest = 256U << 20;
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) ? read_small_file(path, kLargest) : Bytes{};
}

/// Null if it is damaged.
[[nodiscard]] inline Json json_in(const std::filesystem::path& path) {
  return Json::parse(as_text(contents_of(path))).value_or(Json{});
}

}  // namespace beagle
