#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "base/bytes.h"
#include "engine/source_coverage/source_map.h"

namespace beagle {

/// The lines that a change has touched, by file and by their new numbers.
using ChangedLines = std::map<std::string, std::set<std::uint32_t>>;

/// Where lines were only taken out, the two beside the gap count. Throws a UserError, which calls it `name`,
/// for text that is no unified diff.
[[nodiscard]] ChangedLines parse_diff(ByteView text, const std::string& name);
/// "-" is standard input.
[[nodiscard]] ChangedLines read_diff(const std::string& name);

/// The same lines, under the names that the program's sources have. `strangers` gets the other files' names.
[[nodiscard]] ChangedLines in_program(const ChangedLines& diff, const SourceMap& map,
                                      std::vector<std::string>* strangers = nullptr);

}  // namespace beagle
