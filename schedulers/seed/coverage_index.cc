#include "schedulers/seed/coverage_index.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

namespace beagle {

void CoverageIndex::add(std::span<const std::uint32_t> edges) {
  if (!edges.empty() && edges.back() >= columns_.size()) columns_.resize(std::size_t{edges.back()} + 1);
  differences_.clear();
  std::set_symmetric_difference(edges.begin(), edges.end(), pivot_.begin(), pivot_.end(),
                                std::back_inserter(differences_));
  for (const std::uint32_t edge : differences_) {
    Column& column = columns_[edge];
    if (!std::exchange(column.changed, true)) {
      changes_.columns.push_back({edge, static_cast<std::uint32_t>(column.seeds.size())});
    }
    column.seeds.append(static_cast<Slot>(size()));
  }
  radii_.push_back(static_cast<std::uint32_t>(differences_.size()));

  std::uint64_t hash = edges.size();
  for (const std::uint32_t edge : edges) hash = (std::rotl(hash, 23) ^ edge) * 0x9E3779B97F4A7C15U;
  fingerprints_.push_back(hash);

  if (std::has_single_bit(size())) move_pivot_to_majority();
}

void CoverageIndex::move_pivot_to_majority() {
  pivot_.clear();
  changes_ = {.columns = {}, .new_pivot = true};
  for (std::uint32_t edge = 0; edge < columns_.size(); ++edge) {
    Column& column = columns_[edge];
    if (2 * column.seeds.size() > size()) invert(column);
    if (column.in_pivot) pivot_.push_back(edge);
    column.changed = column.seeds.size() > 0;
    if (column.changed) changes_.columns.push_back({edge, 0});
  }
}

void CoverageIndex::invert(Column& column) {
  SeedSet others;
  const std::span<const Slot> members = column.seeds.slots();
  auto member = members.begin();
  for (Slot slot = 0; slot < size(); ++slot) {
    if (member != members.end() && *member == slot) {
      ++member;
      --radii_[slot];
    } else {
      others.append(slot);
      ++radii_[slot];
    }
  }
  column.seeds = std::move(others);
  column.in_pivot = !column.in_pivot;
}

CoverageIndex::Changes CoverageIndex::take_changes() {
  for (const Change& change : changes_.columns) columns_[change.edge].changed = false;
  return std::exchange(changes_, {});
}

}  // namespace beagle
