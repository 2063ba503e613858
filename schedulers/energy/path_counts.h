#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

#include "base/state.h"

namespace beagle {

/// AFLFast's f: 1 plus the mutated runs that took a seed's path. Other paths take no memory.
class PathCounts {
 public:
  void add_seed(std::uint32_t path_hash) {
    Path& path = paths_[path_hash];
    ++path.seeds;
    total_ += path.frequency;
  }

  void count(std::span<const std::uint32_t> path_hashes) {
    for (const std::uint32_t hash : path_hashes) {
      const auto found = paths_.find(hash);
      if (found == paths_.end()) continue;
      ++found->second.frequency;
      total_ += found->second.seeds;
    }
  }

  /// Needs the path of a seed.
  [[nodiscard]] std::uint64_t frequency(std::uint32_t path_hash) const {
    return paths_.at(path_hash).frequency;
  }
  /// The sum of all seeds' frequencies.
  [[nodiscard]] std::uint64_t total() const { return total_; }

  void save(StateWriter& out) const {
    out.put<std::uint64_t>(paths_.size());
    for (const auto& [hash, path] : paths_) FieldWriter{out}(hash, path.frequency);
  }

  /// These paths with the saved frequencies.
  [[nodiscard]] PathCounts loaded(StateReader& in) const {
    PathCounts counts = *this;
    for (auto count = in.get<std::uint64_t>(); count > 0; --count) {
      const auto found = counts.paths_.find(in.get<std::uint32_t>());
      const auto frequency = in.get<std::uint64_t>();
      StateReader::require(frequency >= 1 && frequency >> 63 == 0);
      if (found == counts.paths_.end()) continue;
      counts.total_ += (frequency - found->second.frequency) * found->second.seeds;
      found->second.frequency = frequency;
    }
    return counts;
  }

 private:
  struct Path {
    std::uint64_t frequency = 1;
    std::uint32_t seeds = 0;
  };

  std::unordered_map<std::uint32_t, Path> paths_;
  std::uint64_t total_ = 0;
};

}  // namespace beagle
