#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "base/bytes.h"
#include "base/state.h"
#include "engine/observer.h"
#include "engine/status.h"

namespace beagle {

/// The version of the output folder's format. Adding a section to the state does not change it.
inline constexpr std::uint32_t kFormatVersion = 1;

/// What a campaign has learnt beyond its queue and findings, in sections that each belong to one component.
using SavedState = std::map<std::string, Bytes>;

[[nodiscard]] Bytes encode_state(const SavedState& state);

/// Gives no sections if the file is missing, or with a notice if it is damaged. Throws a UserError if it
/// is of a newer format.
[[nodiscard]] SavedState read_state(const std::filesystem::path& path, CampaignObserver& observer);

[[nodiscard]] inline std::string stage_section(std::string_view name) { return "stage." + std::string{name}; }

/// The figures that go on across a resume.
void save_counters(const Status& status, StateWriter& out);
/// Those in `state`. For a campaign without usable state, such as one of AFL's: the runs, cycles and time in
/// the fuzzer_stats of its `folder`.
[[nodiscard]] Status saved_counters(const SavedState& state, const std::filesystem::path& folder);

}  // namespace beagle
