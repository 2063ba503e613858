#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "base/bytes.h"

// For files and folders that users make. Failures are UserErrors that name the path.
namespace beagle {

/// Like read_file(), but refuses a file (or a device, or a pipe) that holds more than `limit` bytes.
[[nodiscard]] Bytes read_small_file(const std::filesystem::path& path, std::size_t limit);

/// The lines of a text as any editor saves it: UTF-8 or UTF-16, with or without a byte order mark, ended by
/// LF, CRLF or CR. UTF-16 becomes UTF-8; other bytes stay as they are. With `lone_cr_is_text`, only
/// LF and CRLF end a line.
[[nodiscard]] std::vector<std::string> text_lines(ByteView contents, bool lone_cr_is_text = false);

/// What `folder` holds, in the order of the names' bytes.
[[nodiscard]] std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

}  // namespace beagle
