#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "base/bytes.h"

// A corpus as libFuzzer keeps it. Every function throws a UserError.
namespace beagle::libfuzzer {

/// Those in the folders and below them, the smallest first. Empty files are left out, since the empty input
/// is always run.
[[nodiscard]] std::vector<std::filesystem::path> corpus_files(std::span<const std::filesystem::path> folders);

/// At most the first `limit` bytes. None if the file has gone: another job may have shortened it.
[[nodiscard]] Bytes read_start(const std::filesystem::path& file, std::size_t limit);

/// Makes or replaces a file that others may read, as libFuzzer's are.
void write_public_file(const std::filesystem::path& file, ByteView bytes);

/// Gives the file, which is named by its SHA-1.
std::filesystem::path add_to_corpus(const std::filesystem::path& folder, ByteView bytes);

}  // namespace beagle::libfuzzer
