#include "engine/checking/shortlist.h"

#include <algorithm>

namespace beagle {
namespace {

/// Of each lane: about what a build can check in a second, once it is ready.
constexpr std::size_t kMostWaitingRuns = 8192;
constexpr std::size_t kMostWaitingBytes = 8U << 20;

}  // namespace

void Shortlist::Lane::push(ByteView input, std::uint32_t hash) {
  items_.push_back(
      {static_cast<std::uint32_t>(bytes_.size()), static_cast<std::uint32_t>(input.size()), hash});
  bytes_.insert(bytes_.end(), input.begin(), input.end());
}

bool Shortlist::Lane::overflows() const {
  return items_.size() > kMostWaitingRuns || bytes_.size() > kMostWaitingBytes;
}

void Shortlist::Lane::thin_out(auto forget) {
  std::uint32_t used = 0;
  for (std::size_t i = 0; i < items_.size(); ++i) {
    const Item item = items_[i];
    if (i % 2 == 0) {
      forget(item.hash);
      continue;
    }
    std::memmove(bytes_.data() + used, bytes_.data() + item.start, item.size);
    items_[i / 2] = {used, item.size, item.hash};
    used += item.size;
  }
  items_.resize(items_.size() / 2);
  bytes_.resize(used);
  stride_ *= 2;
}

void Shortlist::Lane::take(std::size_t count, Batch& batch) {
  for (; count > 0 && !empty() && !batch.full(); --count) {
    batch.add(ByteView{bytes_}.subspan(items_.back().start));
    bytes_.resize(items_.back().start);
    items_.pop_back();
  }
  if (count > 0 && empty()) stride_ = std::max<std::uint64_t>(stride_ / 2, 1);
}

void Shortlist::admit(Lane& lane, ByteView input, std::uint32_t hash) {
  if (!lane.wants_next()) return;
  lane.push(input, hash);
  if (hash != 0) slot_of(hash) = hash;
  if (lane.overflows()) {
    lane.thin_out([this](std::uint32_t dropped) {
      if (slot_of(dropped) == dropped) slot_of(dropped) = 0;
    });
  }
}

void Shortlist::offer(ByteView input, const RunResult& result, bool urgent) {
  const std::uint32_t path = result.path_hash;
  const std::uint32_t edges = result.edge_set_hash != 0 ? result.edge_set_hash : path;
  if (urgent) {
    admit(urgent_, input, 0);
  } else if (slot_of(path) == path) {
    admit(sample_, input, 0);
  } else if (slot_of(edges) == edges) {
    admit(new_counts_, input, path);
  } else {
    admit(new_edges_, input, edges);
  }
}

void Shortlist::take(std::size_t count, Batch& batch) {
  if (has_urgent()) return urgent_.take(count, batch);
  const std::size_t end = batch.size() + count;
  // Each of the later lanes is sure of a fifth, also over many small batches. What one leaves goes to the
  // others.
  const auto fifth = [&](std::size_t phase) { return (count + (turns_ + phase) % 5) / 5; };
  ++turns_;
  sample_.take(fifth(0), batch);
  new_counts_.take(std::min(fifth(2), end - batch.size()), batch);
  for (Lane* lane : {&new_edges_, &new_counts_, &sample_}) lane->take(end - batch.size(), batch);
}

bool Shortlist::empty() const {
  return urgent_.empty() && new_edges_.empty() && new_counts_.empty() && sample_.empty();
}

}  // namespace beagle
