#pragma once

#include <filesystem>

#include "base/bytes.h"
#include "engine/execution/executor.h"
#include "engine/execution/heads.h"

// On disk a test is its plain input. Its options, if it has any, are in .options/NAME beside it, a word on
// each line. Failures are UserErrors that name the path.
namespace beagle {

inline constexpr std::string_view kOptionsFolder = ".options";

/// `input` is what `file` holds.
[[nodiscard]] Bytes with_stored_options(const std::filesystem::path& file, Bytes input);
/// Refuses an input of over `limit` bytes.
[[nodiscard]] Bytes read_test(const std::filesystem::path& file, std::size_t limit = wire::kMaxInputSize);

/// Stores the options of `test` for `file`, or removes those that are there if it has none.
void store_options(const std::filesystem::path& file, ByteView test);
void write_test(const std::filesystem::path& file, ByteView test);
/// Gives whether the input's file was removed, and never throws.
bool remove_test(const std::filesystem::path& file);

/// Notes in a campaign's folder how its target is confined, for recall_sandbox().
void remember_sandbox(const std::filesystem::path& folder, const TargetOptions& target);
/// Switches on --sandbox, --fuzz-options and --network if the campaign that `path` is or lies in had them, or
/// if inputs there have options. Gives whether that changed anything.
bool recall_sandbox(const std::filesystem::path& path, TargetOptions& target);

}  // namespace beagle
