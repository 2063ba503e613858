#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/mapped_file.h"

namespace beagle::checking {

struct Member {
  std::string name;
  /// Keeps `bytes` alive.
  MappedFile file;
  std::string_view bytes;
};

[[nodiscard]] bool is_archive(std::string_view bytes);

/// The members of an ordinary or thin archive, as far as it is whole and they still exist.
[[nodiscard]] std::vector<Member> members_of(const std::filesystem::path& archive);

}  // namespace beagle::checking
