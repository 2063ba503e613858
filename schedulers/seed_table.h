#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/state.h"
#include "schedulers/queue_observer.h"

namespace beagle {

/// A scheduler's notes on each seed. Ids may arrive in any order and leave gaps.
///
/// To be saved, a Row has `void each_saved(auto&& visit)`, which passes `visit` the fields that cannot be
/// rebuilt from the queue.
template <typename Row>
class SeedTable {
 public:
  void add(SeedId id, Row row) {
    if (id >= rows_.size()) rows_.resize(std::size_t{id} + 1);
    rows_[id] = std::move(row);
    ids_.insert(std::upper_bound(ids_.begin(), ids_.end(), id), id);
  }

  /// Ascending.
  [[nodiscard]] const std::vector<SeedId>& ids() const { return ids_; }
  [[nodiscard]] std::size_t size() const { return ids_.size(); }
  [[nodiscard]] bool has(SeedId id) const { return std::binary_search(ids_.begin(), ids_.end(), id); }

  /// Needs a seed that was added.
  Row& operator[](SeedId id) { return rows_[id]; }
  const Row& operator[](SeedId id) const { return rows_[id]; }

  /// Sets each row's `favoured` to whether it is among `favoured`.
  void set_favoured(std::span<const SeedId> favoured) {
    for (Row& row : rows_) row.favoured = false;
    for (const SeedId id : favoured) {
      if (id < rows_.size()) rows_[id].favoured = true;
    }
  }

  void save(StateWriter& out) const {
    out.put_list(ids_);
    for (const SeedId id : ids_) Row{rows_[id]}.each_saved(FieldWriter{out});
  }

  /// Passes over saved seeds that are gone, and leaves new ones as they are. Changes nothing if it throws.
  void load(StateReader& in) {
    std::vector<Row> rows = rows_;
    Row gone{};
    for (const SeedId id : in.get_list<SeedId>()) (has(id) ? rows[id] : gone).each_saved(FieldReader{in});
    rows_ = std::move(rows);
  }

 private:
  std::vector<Row> rows_;
  std::vector<SeedId> ids_;
};

}  // namespace beagle
