#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/wire/features.h"
#include "engine/feedback/trace.h"

namespace beagle {

/// kOutOfMemory: it was killed for exceeding TargetOptions::resident_limit.
enum class Outcome : std::uint8_t { kOk, kCrash, kTimeout, kOutOfMemory };

/// How much a batch wants to know of each run. Each level costs more and includes those before it.
enum class Detail : std::uint8_t { kNovelty, kPathHash, kTrace };

/// Starting a process takes about as long as a run of this cost.
inline constexpr std::uint64_t kProcessCost = 100'000;

struct RunResult {
  Outcome outcome = Outcome::kOk;
  /// The signal of a crash; 0 for a sanitizer's exit code.
  std::uint8_t signal = 0;
  /// The trace held something unseen when the run ended. An earlier input of the batch may have shown it too.
  bool novel = false;
  /// Equal traces have equal hashes. Set from Detail::kPathHash up, and whenever `trace` is.
  std::uint32_t path_hash = 0;
  /// Edge hits plus loop iterations: a stand-in for time that is the same in every run.
  std::uint64_t cost = 0;
  /// Set under Detail::kTrace, and for every run that is novel or not kOk.
  Trace trace;
  /// Hits in wire::kFeatures, whenever `trace` is set.
  Trace features{};
  /// Equal for runs that hit the same edges, however often. May come with `path_hash`, and is 0 if not.
  std::uint32_t edge_set_hash = 0;

  /// See wire::kUnfreed.
  [[nodiscard]] bool left_unfreed_blocks() const {
    return !features.empty() && edge_of(features.front()) == wire::kUnfreed.first;
  }

  /// Makes both views refer to `storage`, which is filled with a copy.
  void keep_in(std::vector<Hit>& storage);
  /// `hits` are the edges and then the features.
  void set_hits(Trace hits, std::size_t edges) {
    trace = hits.first(edges);
    features = hits.subspan(edges);
  }
};

/// The part of a full result that a batch asked for, so that all executors give the same.
[[nodiscard]] inline RunResult as_much_as(Detail detail, RunResult result) {
  if (detail != Detail::kTrace && !result.novel && result.outcome == Outcome::kOk) {
    result.trace = result.features = {};
    if (detail == Detail::kNovelty) result.path_hash = 0;
  }
  return result;
}

/// As libFuzzer's -only_ascii: the top bit goes, and what is then neither printable nor white space becomes a
/// space.
void make_ascii(std::span<std::uint8_t> bytes);

/// Inputs for one Executor::run(), and then their results. Reuse one: after warming up it allocates nothing.
class Batch {
 public:
  /// Inputs that stay in the second-level cache reach the target sooner.
  static constexpr std::uint32_t kByteBudget = 256U << 10;
  static constexpr std::uint32_t kRoom = kByteBudget + wire::kMaxInputSize;

  Batch();

  /// Forgets the inputs and results, and with them every view into the batch.
  void clear();
  /// Until the next clear(), inputs go into the kRoom bytes at `room`. Needs empty().
  void build_in(std::uint8_t* room) { bytes_ = room; }

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] bool empty() const { return ends_.empty(); }
  [[nodiscard]] bool full() const { return size() == wire::kMaxBatchInputs || used() >= kByteBudget; }

  /// Where to build the next input in place: wire::kMaxInputSize bytes. Needs !full().
  [[nodiscard]] std::span<std::uint8_t> next_input() { return {&bytes_[used()], wire::kMaxInputSize}; }
  /// Keeps the first `size` bytes of next_input() as an input.
  void commit(std::size_t size) {
    if (only_ascii_) make_ascii({&bytes_[used()], size});
    if (size < min_length_) std::memset(&bytes_[used() + size], 0, min_length_ - size);
    ends_.push_back(used() + std::clamp(static_cast<std::uint32_t>(size), min_length_, max_length_));
  }
  /// From now on inputs are padded with zeroes or cut to fit. Needs min <= max <= wire::kMaxInputSize.
  void limit_lengths(std::uint32_t min, std::uint32_t max) {
    min_length_ = min;
    max_length_ = max;
  }
  /// From now on they go through make_ascii().
  void keep_to_ascii() { only_ascii_ = true; }
  /// Needs !full(), and an input within wire::kMaxInputSize.
  void add(ByteView input) {
    if (!input.empty()) std::memcpy(next_input().data(), input.data(), input.size());
    commit(input.size());
  }

  /// The same for a test, whose head the limits do not apply to.
  void add(ByteView head, ByteView input);

  [[nodiscard]] ByteView input(std::size_t index) const {
    return {&bytes_[offset(index)], ends_[index] - offset(index)};
  }
  /// In input order. Fewer than size() only if the run was interrupted.
  [[nodiscard]] std::span<const RunResult> results() const { return results_; }

  /// Once the run is over.
  [[nodiscard]] std::span<RunResult> results_to_change() { return results_; }

  // The rest is for executors.

  /// Inputs lie end to end; this is where one starts, or for size() where the last ends.
  [[nodiscard]] std::uint32_t offset(std::size_t index) const { return index == 0 ? 0 : ends_[index - 1]; }
  [[nodiscard]] bool lies_in(ByteView memory) const {
    return std::less_equal{}(memory.data(), bytes_) && std::less{}(bytes_, memory.data() + memory.size());
  }
  void clear_results();
  /// Appends the next input's result, with a copy of its trace.
  void add_result(const RunResult& result) {
    results_.push_back(result);
    if (!result.trace.empty() || !result.features.empty()) keep_last_hits();
  }

 private:
  [[nodiscard]] std::uint32_t used() const { return offset(size()); }
  void keep_last_hits();

  std::uint32_t min_length_ = 0;
  std::uint32_t max_length_ = wire::kMaxInputSize;
  bool only_ascii_ = false;
  std::unique_ptr<std::uint8_t[]> own_room_;
  std::uint8_t* bytes_ = own_room_.get();
  std::vector<std::uint32_t> ends_;
  std::vector<RunResult> results_;
  std::vector<Hit> hits_;
};

}  // namespace beagle
