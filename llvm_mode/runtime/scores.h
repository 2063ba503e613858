#pragma once

#include <cstdint>

#include "base/wire/comparisons.h"
#include "llvm_mode/runtime/connection.h"

// Sets wire::kCells and wire::kScores. Each function but the first needs is_scoring().
namespace beagle::runtime {

/// Null turns it off.
void score_for(const Connection* fuzzer);
[[nodiscard]] bool is_scoring();

void score_integers(wire::ComparisonSite site, std::uint64_t left, std::uint64_t right);
/// `goal` tells apart the strings that one site compares with.
void score_prefix(wire::ComparisonSite site, std::uint64_t goal, std::uint64_t matched, bool equal);
void note_cell(std::uint32_t table, std::uint64_t offset);

}  // namespace beagle::runtime
