#include "engine/change/aim.h"

#include <algorithm>
#include <unordered_set>

namespace beagle {
namespace {

using Blocks = std::vector<std::uint32_t>;

/// Of each goal. Further off, one entry is about as likely to lead there as another.
constexpr std::size_t kMostApproachingBlocks = 1000;

std::vector<Blocks> reversed(const std::vector<Blocks>& graph) {
  std::vector<Blocks> result(graph.size());
  for (std::uint32_t from = 0; from < graph.size(); ++from) {
    for (const std::uint32_t to : graph[from]) result[to].push_back(from);
  }
  return result;
}

std::map<std::uint32_t, Blocks> changed_blocks_by_function(const ChangedLines& changed,
                                                           const SourceMap& map) {
  std::vector<const std::set<std::uint32_t>*> by_scope;
  for (const SourceMap::Scope& scope : map.scopes) {
    const auto file = changed.find(scope.file);
    by_scope.push_back(file == changed.end() ? nullptr : &file->second);
  }
  const auto is_changed = [&](SourceMap::Place place) {
    return by_scope[place.scope] != nullptr && by_scope[place.scope]->contains(place.line);
  };
  std::map<std::uint32_t, Blocks> result;
  for (std::uint32_t i = 0; i < map.blocks.size(); ++i) {
    if (std::ranges::any_of(map.blocks[i].lines, is_changed)) result[map.blocks[i].function].push_back(i);
  }
  return result;
}

/// The blocks that lead to `goal` with their distances, the nearest first.
std::vector<std::pair<std::uint32_t, std::uint32_t>> ways_to(const Blocks& goal,
                                                             const std::vector<Blocks>& before) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> found;
  std::unordered_set<std::uint32_t> known{goal.begin(), goal.end()};
  for (const std::uint32_t block : goal) found.emplace_back(block, 0);
  for (std::size_t next = 0; next < found.size() && found.size() < kMostApproachingBlocks; ++next) {
    const auto [block, distance] = found[next];
    for (const std::uint32_t earlier : before[block]) {
      if (known.insert(earlier).second) found.emplace_back(earlier, distance + 1);
    }
  }
  return found;
}

}  // namespace

Aim::Aim(const ChangedLines& diff, const SourceMap& map) {
  std::vector<Blocks> after = map.called_blocks();
  for (std::size_t i = 0; i < after.size(); ++i)
    after[i].insert(after[i].end(), map.blocks[i].next.begin(), map.blocks[i].next.end());
  const std::vector<Blocks> before = reversed(after);
  const std::vector<Blocks> witnesses = reversed(map.implied_blocks());

  for (const auto& [function, goal] : changed_blocks_by_function(in_program(diff, map), map)) {
    std::unordered_set<std::uint32_t> done;
    for (const auto& [block, distance] : ways_to(goal, before)) {
      // A block without a counter is known by those that imply it.
      for (Blocks pending{block}; !pending.empty();) {
        const std::uint32_t next = pending.back();
        pending.pop_back();
        if (!done.insert(next).second) continue;
        pending.insert(pending.end(), witnesses[next].begin(), witnesses[next].end());
        const std::optional<std::uint32_t> edge = map.blocks[next].edge;
        if (!edge) continue;
        by_edge_.resize(std::max<std::size_t>(by_edge_.size(), *edge + 1));
        by_edge_[*edge].push_back({goals_, distance});
        arrives_.resize(by_edge_.size());
        if (distance == 0) arrives_[*edge] = 1;
      }
    }
    ++goals_;
  }
}

bool Aim::is_reached_by(Trace trace) const {
  return std::ranges::any_of(hits_between(trace, 0, static_cast<std::uint32_t>(arrives_.size())),
                             [this](Hit hit) { return arrives_[edge_of(hit)] != 0; });
}

}  // namespace beagle
