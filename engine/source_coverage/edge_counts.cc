#include "engine/source_coverage/edge_counts.h"

#include <algorithm>
#include <unordered_set>

#include "engine/evaluation/evaluator.h"
#include "engine/evaluation/queue_reader.h"

namespace beagle {

EdgeCounts EdgeCounts::of(const TargetOptions& target, std::span<const std::filesystem::path> files,
                          const Listener& listener, std::chrono::milliseconds timeout) {
  constexpr std::size_t kInputsPerStep = 64;
  Evaluator evaluator{{.target = target, .timeout = timeout}, {}};
  QueueReader reader;
  EdgeCounts counts;
  Batch batch;
  std::unordered_set<std::size_t> hashes;
  for (std::size_t next = 0; next < files.size(); batch.clear()) {
    for (; next < files.size() && batch.size() < kInputsPerStep && !batch.full(); ++next) {
      std::error_code error;
      if (std::filesystem::file_size(files[next], error) > wire::kMaxInputSize) continue;
      const Bytes input = reader.read(files[next], wire::kMaxInputSize);
      require_leave_for_options(input, target);
      // Every instance has a copy of what it imported.
      if (hashes.insert(std::hash<std::string_view>{}(as_text(input))).second) batch.add(input);
    }
    evaluator.replay(batch, Detail::kTrace);
    counts.inputs_by_edge.resize(evaluator.edge_count());
    for (const RunResult& result : batch.results()) {
      for (const Hit hit : result.trace) ++counts.inputs_by_edge.at(edge_of(hit));
    }
    counts.inputs += batch.size();
    if (listener) listener(batch, static_cast<double>(next) / static_cast<double>(files.size()));
  }
  counts.layout = evaluator.map_layout();
  return counts;
}

void EdgeCounts::add_start_up(TargetOptions target, std::span<const std::filesystem::path> files) {
  target.mode = ExecMode::kSpawn;
  add_missing(of(target, files.first(std::min<std::size_t>(files.size(), 1))));
}

void EdgeCounts::add_hangs(const TargetOptions& target, std::span<const std::filesystem::path> files) {
  if (files.empty()) return;
  add_missing(
      of(target, files.last(std::min<std::size_t>(files.size(), 16)), {}, std::chrono::milliseconds{50}));
}

void EdgeCounts::add_missing(const EdgeCounts& other) {
  for (std::size_t edge = 0; edge < std::min(other.inputs_by_edge.size(), inputs_by_edge.size()); ++edge) {
    if (inputs_by_edge[edge] == 0) inputs_by_edge[edge] = other.inputs_by_edge[edge];
  }
}

}  // namespace beagle
