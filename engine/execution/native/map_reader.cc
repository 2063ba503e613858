#include "engine/execution/native/map_reader.h"

#include <algorithm>
#include <utility>

#include "base/wire/harvest.h"

namespace beagle {

MapReader::MapReader(const SeenCoverage& seen) : seen_{seen}, harvest_{new wire::Harvest} {}

MapReader::~MapReader() = default;

RunResult MapReader::read(std::uint8_t* counters, std::uint32_t edges, Outcome outcome, int signal) {
  const std::uint32_t blocks = wire::blocks_for(edges);
  trace_.resize(blocks * wire::kBlockSize);
  if (counts_) counts_->assign(counters, counters + edges);
  std::fill(counters + edges, counters + trace_.size(), 0);
  wire::harvest(simd_, counters, seen_.memory().data(), {blocks}, *harvest_);
  return {.outcome = outcome,
          .signal = static_cast<std::uint8_t>(signal),
          .novel = harvest_->novel,
          .path_hash = wire::path_hash(*harvest_),
          .cost = harvest_->hits,
          .trace = {trace_.data(), wire::write_trace(*harvest_, trace_.data())},
          .edge_set_hash = wire::edge_set_hash(*harvest_)};
}

void MapReader::read_features(std::uint8_t* counters, std::uint32_t count, RunResult& result) {
  features_.resize(std::min(count, wire::kFeatures.size) + wire::kBlockSize);
  result.features = {features_.data(), wire::harvest_features(simd_, counters, seen_.memory().data(), count,
                                                              *harvest_, features_.data())};
  result.novel |= harvest_->novel;
}

std::optional<RawCounts> MapReader::with_counts(const std::function<std::optional<RunResult>()>& run) {
  counts_.emplace();
  const std::optional<RunResult> result = run();
  Bytes counts = *std::exchange(counts_, std::nullopt);
  if (!result) return std::nullopt;
  return RawCounts{*result, std::move(counts)};
}

}  // namespace beagle
