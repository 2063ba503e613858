#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/bytes.h"

// The files that commands take with -i and give with -o. Every function throws a UserError.
namespace beagle {

/// The regular files below `folder`, in name order. Hidden ones are fuzzers' own state, and are left out.
[[nodiscard]] std::vector<std::filesystem::path> files_below(const std::filesystem::path& folder);

/// One file, the files of a folder, or the queue of a campaign. Never empty.
[[nodiscard]] std::vector<std::filesystem::path> input_files(const std::filesystem::path& named);
/// The folder that those files are named from.
[[nodiscard]] std::filesystem::path input_folder(const std::filesystem::path& named);

/// Both refuse more than an executor takes, without reading the rest. `name` is for messages.
[[nodiscard]] Bytes read_input(const std::filesystem::path& file);
[[nodiscard]] Bytes read_input(int fd, const std::string& name);

/// Writes to a file, a device, or for "-" standard output.
void write_output(const std::filesystem::path& file, ByteView bytes);

}  // namespace beagle
