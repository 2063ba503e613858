#include "llvm_mode/runtime/batch_cursor.h"

#include <sys/mman.h>

#include "base/wire/harvest.h"
#include "llvm_mode/runtime/features.h"
#include "llvm_mode/runtime/marks.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

struct alignas(wire::kBlockSize) Block {
  std::uint64_t words[wire::kBlockSize / 8];
};

struct Scratch {
  wire::Harvest harvest;
  std::uint32_t prefix_indexes[wire::kMaxEdges / wire::kBlockSize];
  Block prefix[wire::kMaxEdges / wire::kBlockSize];
};

Scratch* scratch;
wire::Simd chosen_simd;

Block* blocks_of(const Connection& fuzzer) { return reinterpret_cast<Block*>(fuzzer.coverage->counters); }

/// A smaller map is read sooner whole.
constexpr std::uint32_t kLeastMarkedEdges = 1U << 16;
/// A thread or a coroutine that outlives a run counts without a mark. So the first runs, and later one in
/// many, read the whole map; and once one has found such a count, all do.
constexpr std::uint64_t kFirstAudits = 16;
constexpr std::uint64_t kRunsPerAudit = 1024;

void harvest_edges(const Connection& fuzzer, std::uint64_t run) {
  wire::Harvest& harvest = scratch->harvest;
  const std::uint32_t edges = fuzzer.edge_count();
  const bool marked = edges >= kLeastMarkedEdges && fuzzer.report->marked_edges == edges;
  const bool audit = marked && (run < kFirstAudits || run % kRunsPerAudit == 0);
  wire::harvest(
      chosen_simd, fuzzer.coverage->counters, fuzzer.seen,
      marked && !audit ? take_marks(fuzzer, harvest.indexes) : wire::Blocks{wire::blocks_for(edges)},
      harvest);
  if (!audit) return;
  if (!is_all_marked(fuzzer, harvest)) fuzzer.report->marked_edges = 0;
  reset_marks(fuzzer);
}

}  // namespace

wire::Simd simd() { return chosen_simd; }

bool BatchCursor::reserve() {
  chosen_simd = wire::best_simd();
  // Shared memory is never part of a snapshot. Loopers take turns, so they can all use the same.
  const long fd = sys(SYS_memfd_create, "beagle-scratch", 0);
  if (failed(fd)) return false;
  if (sys(SYS_ftruncate, fd, sizeof(Scratch)) == 0) {
    scratch =
        static_cast<Scratch*>(map_own_memory(sizeof(Scratch), PROT_READ | PROT_WRITE, static_cast<int>(fd)));
  }
  sys(SYS_close, fd);
  return scratch != nullptr;
}

void BatchCursor::keep_prefix_coverage(const Connection& fuzzer) {
  const std::uint32_t blocks = wire::blocks_for(fuzzer.edge_count());
  for (std::uint32_t index = 0; index < blocks; ++index) {
    const Block& block = blocks_of(fuzzer)[index];
    std::uint64_t any = 0;
    for (const std::uint64_t word : block.words) any |= word;
    if (any == 0) continue;
    scratch->prefix_indexes[prefix_blocks_] = index;
    scratch->prefix[prefix_blocks_++] = block;
  }
  prefix_ticks_ = fuzzer.coverage->ticks;
  fuzzer.clear_coverage();
}

void BatchCursor::replay_prefix_coverage(const Connection& fuzzer) const {
  for (std::uint32_t next = 0; next < prefix_blocks_; ++next) {
    blocks_of(fuzzer)[scratch->prefix_indexes[next]] = scratch->prefix[next];
  }
  fuzzer.coverage->ticks = prefix_ticks_;
}

Input BatchCursor::next(const Connection& fuzzer) {
  if (index_ == request_.end) {
    if (!owes_reply_) make_marks_last(fuzzer);
    if (owes_reply_ && !write_word(wire::kLooperServer.status, wire::kPaused)) exit_process(0);
    std::uint32_t word = 0;
    if (!read_word(wire::kLooperServer.control, word)) exit_process(0);
    request_ = fuzzer.orders->request;
    index_ = request_.first;
    used_ = 0;
    owes_reply_ = true;
  }
  replay_prefix_coverage(fuzzer);
  const std::uint32_t* const offsets = &fuzzer.orders->offsets[index_];
  return {fuzzer.orders->inputs + offsets[0], offsets[1] - offsets[0]};
}

void BatchCursor::finish_run(const Connection& fuzzer, wire::Ending ending, int signal) {
  wire::Harvest& harvest = scratch->harvest;
  wire::RunRecord record{};
  if (publish_features != nullptr) publish_features(fuzzer);
  // They wait beyond the longest trace that there could be.
  std::uint32_t* const features = fuzzer.report->hits + used_ + fuzzer.edge_count();
  std::uint32_t feature_count = 0;
  if (const std::uint32_t used = fuzzer.coverage->feature_count; used != 0) {
    feature_count =
        wire::harvest_features(chosen_simd, fuzzer.coverage->counters, fuzzer.seen, used, harvest, features);
    fuzzer.coverage->feature_count = 0;
    record.novel = harvest.novel;
  }
  harvest_edges(fuzzer, runs_++);
  record.ending = ending;
  record.signal = static_cast<std::uint8_t>(signal);
  record.novel |= harvest.novel;
  record.traced =
      record.novel != 0 || ending == wire::Ending::kCrashed || request_.task == wire::Task::kTrace;
  record.cost = harvest.hits + fuzzer.coverage->ticks;
  fuzzer.coverage->ticks = 0;
  if (record.traced || request_.task == wire::Task::kHashPaths) record.path_hash = wire::path_hash(harvest);
  if (record.traced) {
    record.start = used_;
    record.size = wire::write_trace(harvest, fuzzer.report->hits + used_);
    for (std::uint32_t at = 0; at < feature_count; ++at)
      fuzzer.report->hits[used_ + record.size++] = features[at];
    used_ += record.size;
  } else if (request_.task == wire::Task::kHashPaths) {
    record.start = wire::edge_set_hash(harvest);
  }
  fuzzer.report->records[index_] = record;
  advance(fuzzer, ending == wire::Ending::kGaveUp || used_ > wire::kHitBudget);
}

void BatchCursor::finish_mutation(const Connection& fuzzer, Input mutant) {
  copy_bytes(fuzzer.report->mutants + used_, mutant.data, mutant.size);
  wire::RunRecord record{};
  record.start = used_;
  record.size = mutant.size;
  fuzzer.report->records[index_] = record;
  used_ += mutant.size;
  advance(fuzzer, used_ > wire::kMaxBatchBytes - wire::kMaxInputSize);
  if (index_ == request_.end) fuzzer.clear_coverage();
}

void BatchCursor::advance(const Connection& fuzzer, bool pause) {
  __atomic_store_n(&fuzzer.report->finished, ++index_, __ATOMIC_RELEASE);
  if (pause) request_.end = index_;
}

void BatchCursor::retire() {
  write_word(wire::kLooperServer.status, wire::kRetiring);
  owes_reply_ = false;
}

}  // namespace beagle::runtime
