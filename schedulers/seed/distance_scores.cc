#include "schedulers/seed/distance_scores.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

namespace beagle {

std::span<const std::uint64_t> SummedDistances::scores() {
  const std::size_t count = index_.size();
  if (sums_.size() == count) return sums_;

  const CoverageIndex::Changes changes = index_.take_changes();
  if (changes.new_pivot) overlaps_.clear();
  overlaps_.resize(count);
  SeedTally tally{overlaps_, index_.size()};
  for (const auto [edge, unchanged] : changes.columns) {
    // All of the column share this edge with its new members, and those with its old ones as well.
    SeedSet& column = index_.column(edge);
    tally.add(column, column.size() - unchanged);
    for (const Slot slot : column.slots().subspan(unchanged)) overlaps_[slot] += unchanged;
  }
  tally.carry();

  const std::span<const std::uint32_t> radii = index_.radii();
  const std::uint64_t all_radii = std::accumulate(radii.begin(), radii.end(), std::uint64_t{0});
  sums_.resize(count);
  for (std::size_t slot = 0; slot < count; ++slot) {
    sums_[slot] = count * radii[slot] + all_radii - 2 * overlaps_[slot];
  }
  return sums_;
}

void GreatestDistances::grow() {
  for (auto slot = static_cast<Slot>(greatest_.size()); slot < index_.size(); ++slot) {
    greatest_.push_back(0);
    farthest_.push_back(slot);
    pending_.push_back(slot);
  }
}

std::span<const std::uint64_t> GreatestDistances::scores() {
  grow();
  if (pending_.empty()) return greatest_;

  // Every difference of a pending seed is in a changed column, so those columns give back its whole row.
  const Slot first = pending_.front();
  std::vector<bool> is_pending(index_.size() - first);
  for (const Slot slot : pending_) is_pending[slot - first] = true;
  std::vector<std::vector<std::uint32_t>> rows(is_pending.size());
  for (const auto [edge, unchanged] : index_.take_changes().columns) {
    for (const Slot slot : index_.column(edge).slots().subspan(unchanged)) {
      if (slot >= first && is_pending[slot - first]) rows[slot - first].push_back(edge);
    }
  }

  if (pending_.size() == index_.size()) {
    compare_outliers(rows);
    pending_.clear();
  }
  // The pending seeds at the very end meet each earlier one in their own turn.
  auto tail = static_cast<Slot>(index_.size());
  while (tail > first && is_pending[tail - 1 - first]) --tail;
  for (const Slot slot : pending_) compare(slot, rows[slot - first], std::max(slot, tail));
  pending_.clear();
  return greatest_;
}

/// Two seeds are no further apart than the sum of their radii. So once the seeds with the greatest radii have
/// met all others, most scores cannot rise.
void GreatestDistances::compare_outliers(std::span<const std::vector<std::uint32_t>> rows) {
  const std::span<const std::uint32_t> radii = index_.radii();
  const auto meet_all = [&](Slot slot) { compare(slot, rows[slot], static_cast<Slot>(rows.size())); };
  std::vector<Slot> order = pending_;
  std::ranges::stable_sort(order, std::greater{}, [&](Slot slot) { return radii[slot]; });
  for (std::size_t done = 1; done <= order.size() && (exact_ || done <= kMostOutliers); ++done) {
    meet_all(order[done - 1]);
    if (!std::has_single_bit(done) || done == order.size()) continue;
    std::vector<Slot> unsettled;
    std::ranges::copy_if(std::span{order}.subspan(done), std::back_inserter(unsettled),
                         [&](Slot slot) { return greatest_[slot] < radii[slot] + radii[order[done]]; });
    if (unsettled.size() > done) continue;
    std::ranges::for_each(unsettled, meet_all);
    return;
  }
}

void GreatestDistances::compare(Slot seed, std::span<const std::uint32_t> differences, Slot end) {
  overlaps_.clear();
  overlaps_.resize(end);
  SeedTally tally{overlaps_, index_.size()};
  for (const std::uint32_t edge : differences) tally.add(index_.column(edge), 1);
  tally.carry();

  const auto raise = [&](Slot slot, Slot other, std::uint64_t distance) {
    if (distance <= greatest_[slot]) return;
    greatest_[slot] = distance;
    farthest_[slot] = other;
  };
  const std::span<const std::uint32_t> radii = index_.radii();
  for (Slot other = 0; other < end; ++other) {
    const std::uint64_t distance = radii[seed] + radii[other] - 2 * overlaps_[other];
    raise(seed, other, distance);
    raise(other, seed, distance);
  }
}

/// Seeds are known by their coverage here, which is all that a score depends on.
void GreatestDistances::save(StateWriter& out) const {
  out.put<std::uint64_t>(greatest_.size() - pending_.size());
  for (Slot slot = 0; slot < greatest_.size(); ++slot) {
    if (std::ranges::binary_search(pending_, slot)) continue;
    FieldWriter{out}(index_.fingerprint(slot), index_.fingerprint(farthest_[slot]), greatest_[slot]);
  }
}

void GreatestDistances::load(StateReader& in) {
  struct Saved {
    std::uint64_t farthest = 0;
    std::uint64_t distance = 0;
  };
  std::unordered_map<std::uint64_t, Saved> saved;
  for (auto count = in.get<std::uint64_t>(); count > 0; --count) {
    Saved& entry = saved[in.get<std::uint64_t>()];
    FieldReader{in}(entry.farthest, entry.distance);
  }

  grow();
  if (pending_.size() < index_.size()) return;  // Some were scored already, against seeds the save never saw.
  std::unordered_map<std::uint64_t, Slot> slots;
  for (Slot slot = 0; slot < index_.size(); ++slot) slots.emplace(index_.fingerprint(slot), slot);

  // A score holds if the seed and its farthest both still cover what they did.
  std::erase_if(pending_, [&](Slot slot) {
    const auto entry = saved.find(index_.fingerprint(slot));
    const auto farthest = entry == saved.end() ? slots.end() : slots.find(entry->second.farthest);
    if (farthest == slots.end()) return false;
    greatest_[slot] = entry->second.distance;
    farthest_[slot] = farthest->second;
    return true;
  });
}

}  // namespace beagle
