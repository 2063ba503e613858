#include "engine/stages/survey.h"

#include <algorithm>
#include <unordered_map>

namespace beagle {
namespace {

using std::uint32_t;

constexpr uint32_t kLeastSurveyedBlock = 16;
constexpr uint32_t kMostBlocks = 256;
/// Bytes whose inversion leads to one path do one job, such as being part of a checksummed body or of a
/// keyword. This many of them speak for the rest.
constexpr uint32_t kBytesPerPath = 2;

/// The path of the entry with the `length` bytes at each of `starts` inverted. Fewer if the visit is over.
std::vector<uint32_t> invert_each(Visit& visit, std::span<const uint32_t> starts, uint32_t length) {
  const ByteView input = visit.entry().bytes;
  std::vector<uint32_t> paths;
  while (paths.size() < starts.size() && !visit.over()) {
    const std::span<const uint32_t> rest = starts.subspan(paths.size());
    visit.begin_batch();
    for (Batch& batch = visit.batch(); batch.size() < rest.size() && visit.has_room();) {
      const std::span<std::uint8_t> copy = batch.next_input();
      const std::size_t start = rest[batch.size()];
      std::ranges::copy(input, copy.begin());
      for (std::size_t at = start; at < std::min(start + length, input.size()); ++at) copy[at] ^= 0xff;
      batch.commit(input.size());
    }
    visit.run(Detail::kPathHash, [&](std::size_t i) {
      return Origin{.operation = visit.operation(), .parent = visit.entry().id, .position = rest[i]};
    });
    for (const RunResult& result : visit.batch().results()) paths.push_back(result.path_hash);
  }
  return paths;
}

std::vector<uint32_t> bytes_of_live_blocks(Visit& visit, uint32_t own_path) {
  const auto size = static_cast<uint32_t>(visit.entry().bytes.size());
  const uint32_t block = std::max(kLeastSurveyedBlock, size / kMostBlocks);
  std::vector<uint32_t> starts;
  for (uint32_t at = 0; at < size; at += block) starts.push_back(at);
  const std::vector<uint32_t> paths = invert_each(visit, starts, block);
  std::vector<uint32_t> positions;
  for (uint32_t at = 0; at < size && at / block < paths.size(); ++at) {
    if (paths[at / block] != own_path) positions.push_back(at);
  }
  return positions;
}

}  // namespace

void TokenSpotter::note(uint32_t position, std::optional<uint32_t> path) {
  if (path != path_) {
    learn_until(position);
    path_ = path;
    start_ = position;
  }
  if (position + 1 == input_.size()) learn_until(position + 1);
}

void TokenSpotter::learn_until(uint32_t end) {
  if (path_) visit_.tokens().learn(input_.subspan(start_, end - start_), visit_.rng());
}

std::vector<std::uint8_t> survey(Visit& visit, uint32_t own_path, std::uint64_t budget) {
  const ByteView input = visit.entry().bytes;
  std::vector<uint32_t> positions = bytes_of_live_blocks(visit, own_path);
  if (positions.size() > budget) positions.resize(budget);
  const std::vector<uint32_t> paths = invert_each(visit, positions, 1);

  std::vector<std::uint8_t> matters(input.size());
  std::unordered_map<uint32_t, uint32_t> bytes_by_path;
  TokenSpotter spotter{visit, input};
  for (uint32_t at = 0, next = 0; at < input.size(); ++at) {
    const uint32_t path = next < paths.size() && positions[next] == at ? paths[next++] : own_path;
    spotter.note(at, path == own_path ? std::nullopt : std::optional{path});
    matters[at] = path != own_path && ++bytes_by_path[path] <= kBytesPerPath;
  }
  return matters;
}

}  // namespace beagle
