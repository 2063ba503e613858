#include "engine/corpus/cover.h"

#include <algorithm>
#include <bit>

namespace beagle {
namespace {

constexpr std::size_t kBuckets = 8;

std::size_t pair_of(Hit hit) {
  return std::size_t{edge_of(hit)} * kBuckets + static_cast<std::size_t>(std::countr_zero(bucket_of(hit)));
}

}  // namespace

void Cover::make_room(Trace trace) {
  if (!trace.empty())
    pairs_.resize(std::max(pairs_.size(), (edge_of(trace.back()) + std::size_t{1}) * kBuckets));
}

void Cover::take_for_granted(Trace trace) {
  make_room(trace);
  for (const Hit hit : trace) pairs_[pair_of(hit)].granted = true;
}

std::size_t Cover::edge_count() const {
  std::size_t count = 0;
  for (std::size_t first = 0; first < pairs_.size(); first += kBuckets) {
    const std::span<const Pair> edge{&pairs_[first], kBuckets};
    count += std::ranges::none_of(edge, &Pair::granted) && std::ranges::any_of(edge, &Pair::inputs);
  }
  return count;
}

void Cover::add(std::size_t input, Trace trace) {
  make_room(trace);
  const std::size_t known = pair_count_;
  for (const Hit hit : trace) {
    Pair& pair = pairs_[pair_of(hit)];
    if (pair.granted || pair.inputs++ > 0) continue;
    pair.first = static_cast<std::uint32_t>(candidates_.size());
    ++pair_count_;
  }
  if (pair_count_ == known) return;
  candidates_.push_back({input, {trace.begin(), trace.end()}});
  std::erase_if(candidates_.back().trace, [&](Hit hit) { return pairs_[pair_of(hit)].granted; });
}

std::vector<std::size_t> Cover::choose() const {
  std::vector<std::size_t> order;
  for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
    if (pairs_[pair].inputs > 0) order.push_back(pair);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return pairs_[a].inputs < pairs_[b].inputs; });

  std::vector<bool> chosen(candidates_.size());
  std::vector<std::uint32_t> holders(pairs_.size());
  for (const std::size_t pair : order) {
    if (holders[pair] > 0) continue;
    chosen[pairs_[pair].first] = true;
    for (const Hit hit : candidates_[pairs_[pair].first].trace) ++holders[pair_of(hit)];
  }

  std::vector<std::size_t> inputs;
  for (std::size_t i = candidates_.size(); i-- > 0;) {
    if (!chosen[i]) continue;
    const std::vector<Hit>& trace = candidates_[i].trace;
    if (std::any_of(trace.begin(), trace.end(), [&](Hit hit) { return holders[pair_of(hit)] == 1; })) {
      inputs.push_back(candidates_[i].input);
    } else {
      for (const Hit hit : trace) --holders[pair_of(hit)];
    }
  }
  std::reverse(inputs.begin(), inputs.end());
  return inputs;
}

}  // namespace beagle
