#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "base/bytes.h"
#include "base/state.h"
#include "engine/observer.h"
#include "engine/statistics.h"

namespace beagle {

/// The version of the output folder's format. Adding a section to the state does not change it.
inline constexpr std::uint32_t kFormatVersion = 1;

/// What a campaign has learnt beyond its queue and findings, in sections that each belong to one component.
using SavedState = std::map<std::string, Bytes>;

[[nodiscard]] Bytes encode_state(const SavedState& state);

/// Gives no sections if the file is missing, or with a notice if it is damaged. Throws a UserError if it
/// is of a newer format.
[[nodiscard]] SavedState read_state(const std::filesystem::path& path, CampaignObserver& observer);

/// The counters that go on across a resume. Operators are matched by name.
void save_counters(const Statistics& statistics, StateWriter& out);
void load_counters(Statistics& statistics, StateReader& in);

/// For a campaign without usable state, such as one of AFL's: takes the runs, cycles and time from its
/// fuzzer_stats, if it has any.
void recover_counters(Statistics& statistics, const std::filesystem::path& fuzzer_stats);

}  // namespace beagle
