#include "engine/execution/native/channel.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace beagle {

Channel::Channel(const SeenCoverage& seen)
    : seen_{seen},
      orders_{"beagle-orders", sizeof(wire::Orders), SharedMemory::Others::kRead},
      report_{"beagle-report", sizeof(wire::Report), SharedMemory::Others::kWrite},
      coverage_{"beagle-coverage", sizeof(wire::Coverage), SharedMemory::Others::kWrite},
      reader_{seen} {
  report().edge_count = wire::pack_edge_count(0);
  report().obstacle = wire::kNoSystemCall;
}

void Channel::load(const Batch& batch) {
  if (batch.empty()) return;
  wire::Orders& shared = orders();
  for (std::size_t index = 0; index <= batch.size(); ++index) shared.offsets[index] = batch.offset(index);
  std::memcpy(shared.inputs, batch.input(0).data(), batch.offset(batch.size()));
}

void Channel::update_edge_count() {
  const std::uint64_t packed = __atomic_load_n(&report().edge_count, __ATOMIC_RELAXED);
  const auto count = static_cast<std::uint32_t>(packed);
  if (packed != wire::pack_edge_count(count) || count < edge_count_ || count > wire::kFeatures.first) {
    report().edge_count = wire::pack_edge_count(edge_count_);
    return;
  }
  edge_count_ = count;
}

RunResult Channel::harvest(Outcome outcome, int signal) {
  update_edge_count();
  auto& coverage = *reinterpret_cast<wire::Coverage*>(coverage_.data());
  RunResult result = reader_.read(coverage.counters, edge_count_, outcome, signal);
  if (const std::uint32_t used = std::exchange(coverage.feature_count, 0))
    reader_.read_features(coverage.counters, used, result);
  result.cost += std::exchange(coverage.ticks, 0);
  return result;
}

std::uint32_t Channel::finished() const { return __atomic_load_n(&report().finished, __ATOMIC_ACQUIRE); }

std::int64_t Channel::warm_at_ns() const { return __atomic_load_n(&report().warm_at_ns, __ATOMIC_RELAXED); }

std::optional<SystemCall> Channel::take_obstacle() {
  const SystemCall call{std::exchange(report().obstacle, wire::kNoSystemCall),
                        std::to_array(report().rewind.obstacle_arguments)};
  std::ranges::fill(report().rewind.obstacle_arguments, 0);
  return call.number >= 0 ? std::optional{call} : std::nullopt;
}

wire::RewindReport Channel::take_rewind_report() {
  const wire::RewindReport taken = report().rewind;
  report().rewind.trapped_calls = 0;
  return taken;
}

bool Channel::copy_trace(const wire::RunRecord& record, RunResult& result) {
  if (record.size > edge_count_ + wire::kFeatures.size || record.start > wire::kHitBudget) return false;
  trace_.assign(report().hits + record.start, report().hits + record.start + record.size);
  std::uint32_t lowest_edge = 0;
  bool sound = true;
  for (const Hit hit : trace_) {
    sound &= edge_of(hit) >= lowest_edge && std::has_single_bit(bucket_of(hit));
    lowest_edge = edge_of(hit) + 1;
  }
  if (!sound) return false;
  result.set_hits(
      trace_, static_cast<std::size_t>(std::ranges::lower_bound(trace_, make_hit(wire::kFeatures.first, 0)) -
                                       trace_.begin()));
  return result.trace.empty() || edge_of(result.trace.back()) < edge_count_;
}

void Channel::collect(Batch& batch, std::uint32_t end) {
  update_edge_count();
  for (std::size_t index = batch.results().size(); index < end; ++index) {
    const wire::RunRecord record = report().records[index];
    const bool crashed = record.ending == wire::Ending::kCrashed;
    if (!crashed && record.ending != wire::Ending::kReturned) return;
    const bool traced = record.traced != 0;
    RunResult result{.outcome = crashed ? Outcome::kCrash : Outcome::kOk,
                     .signal = record.signal,
                     .novel = traced && record.novel != 0,
                     .path_hash = record.path_hash,
                     .cost = record.cost,
                     .trace = {},
                     .edge_set_hash = traced ? 0 : record.start};
    if (traced && !copy_trace(record, result)) return;
    batch.add_result(result);
  }
}

std::optional<ByteView> Channel::mutant(std::uint32_t index) const {
  const wire::RunRecord record = report().records[index];
  if (record.size > wire::kMaxInputSize || record.start > wire::kMaxBatchBytes - record.size)
    return std::nullopt;
  return ByteView{report().mutants + record.start, record.size};
}

MapLayout Channel::map_layout() const {
  MapLayout layout;
  const wire::Report& shared = report();
  for (const wire::ModuleRecord& record :
       std::span{shared.module_records, std::min(shared.module_count, wire::kMaxModules)}) {
    layout.modules.push_back({record.id, record.first_edge});
  }
  for (const auto& name : std::span{shared.libraries, std::min(shared.library_count, wire::kMaxLibraries)}) {
    layout.libraries.emplace_back(name, ::strnlen(name, sizeof name));
  }
  return layout;
}

std::vector<StackFrame> Channel::take_stack() {
  std::vector<StackFrame> frames;
  const std::uint32_t depth = std::min(std::exchange(report().stack_depth, 0), wire::kMaxStackFrames);
  for (const wire::StackFrame& frame : std::span{report().stack, depth}) {
    frames.push_back({.library = {frame.library, ::strnlen(frame.library, sizeof frame.library)},
                      .address = frame.address,
                      .instrumented = frame.instrumented != 0});
  }
  return frames;
}

}  // namespace beagle
