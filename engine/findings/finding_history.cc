#include "engine/findings/finding_history.h"

#include <algorithm>

namespace beagle {

bool FindingHistory::is_new(Trace trace) const {
  std::size_t common = 0;
  for (const Hit hit : trace) {
    if (edge_of(hit) >= hit_by_.size() || hit_by_[edge_of(hit)] == kNone) return true;
    common += hit_by_[edge_of(hit)] == kAll;
  }
  return empty_ || common < common_.size();
}

void FindingHistory::add(Trace trace) {
  std::vector<std::uint32_t> common;
  for (const Hit hit : trace) {
    const std::uint32_t edge = edge_of(hit);
    if (edge >= hit_by_.size()) hit_by_.resize(edge + 1, kNone);
    if (empty_ || hit_by_[edge] == kAll) common.push_back(edge);
    hit_by_[edge] = kSome;
  }
  for (const std::uint32_t edge : common_) hit_by_[edge] = kSome;
  common_ = std::move(common);
  for (const std::uint32_t edge : common_) hit_by_[edge] = kAll;
  empty_ = false;
}

void FindingHistory::save(StateWriter& out) const {
  out.put_flag(empty_);
  out.put_list(hit_by_);
}

void FindingHistory::load(StateReader& in) {
  const bool empty = in.get_flag();
  hit_by_ = in.get_list<std::uint8_t>();
  empty_ = empty;
  common_.clear();
  for (std::uint32_t edge = 0; edge < hit_by_.size(); ++edge) {
    if (hit_by_[edge] == kAll) common_.push_back(edge);
  }
}

}  // namespace beagle
