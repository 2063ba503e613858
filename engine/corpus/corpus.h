#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "base/state.h"
#include "engine/corpus/entry.h"
#include "engine/corpus/favoured_set.h"
#include "engine/execution/batch.h"
#include "engine/status.h"
#include "engine/storage/archive.h"
#include "engine/storage/file_names.h"
#include "engine/tuning.h"
#include "schedulers/registry.h"
#include "schedulers/work.h"

namespace beagle {

/// The queue. Every change reaches the output folder first, and then the schedulers.
/// References to entries stay valid.
class Corpus {
 public:
  /// Hears of each entry that has been admitted or shortened.
  using Listener = std::function<void(const Entry&, const RunResult&)>;

  Corpus(Archive& archive, Schedulers& schedulers, const Tuning& tuning, Listener listener);

  /// One more than the highest id. Some ids below it may not be usable().
  [[nodiscard]] SeedId size() const { return static_cast<SeedId>(entries_.size()); }
  [[nodiscard]] Entry& operator[](SeedId id) { return entries_[id]; }
  [[nodiscard]] std::filesystem::path path_of(const Entry& entry) const {
    return archive_.folder().path(Shelf::kQueue) / entry.file_name;
  }
  /// Entries that are usable(); and those of them that are no seeds.
  [[nodiscard]] std::uint32_t count() const { return counts_.usable; }
  [[nodiscard]] std::uint32_t finds() const { return counts_.found + counts_.imported; }
  /// As of the last update_favoured().
  [[nodiscard]] std::span<const SeedId> favoured() const { return favoured_; }
  [[nodiscard]] const TypicalWork& typical() const { return typical_; }
  /// Entries with a new edge that were found here since this start.
  [[nodiscard]] std::uint64_t edge_finds() const { return edge_finds_; }

  /// Each adds an entry whose run gave `result`, which needs its trace.
  void add_seed(const std::string& file_name, ByteView bytes, const RunResult& result, bool variable);
  void add_find(const Origin& origin, std::uint64_t run, ByteView bytes, const RunResult& result,
                bool variable, bool new_edge);

  /// Resuming takes three steps: list() each file of the queue by rising id, load() the state if there is
  /// any, and admit() those entries that still run.
  Entry& list(const ParsedName& name, std::string file_name);
  void load(StateReader& in);
  void admit(Entry& entry, Bytes bytes, const RunResult& result, bool variable);
  void save(StateWriter& out) const;

  /// Replaces the entry's bytes by fewer that take the same path, with this `result`.
  void shorten(Entry& entry, Bytes bytes, const RunResult& result);
  void mark_fuzzed(Entry& entry);
  /// Tells the schedulers of a changed favoured set. Comes before each choice of a seed. `runs` are the
  /// campaign's.
  void update_favoured(std::uint64_t runs);

  void resume(const Status& earlier) { last_find_ = earlier.last_find; }
  void describe(Status& status) const;

 private:
  std::span<const std::uint32_t> indexes_of(Trace hits, std::uint32_t first = 0);
  void compete(const Entry& entry, const RunResult& result);

  Archive& archive_;
  Schedulers& schedulers_;
  const Tuning& tuning_;
  const Listener listener_;
  std::deque<Entry> entries_;
  FavouredSet by_edges_, by_features_;
  std::vector<SeedId> favoured_;
  std::uint64_t next_rebuild_run_ = 0;
  TypicalWork typical_;
  std::uint64_t edge_finds_ = 0;
  struct {
    std::uint32_t usable = 0, found = 0, imported = 0, variable = 0, pending = 0, pending_favoured = 0,
                  max_depth = 0;
  } counts_;
  std::int64_t last_find_ = 0;
  std::vector<std::uint32_t> edges_;
};

}  // namespace beagle
