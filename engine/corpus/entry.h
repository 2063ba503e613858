#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "engine/execution/heads.h"
#include "schedulers/queue_observer.h"

namespace beagle {

/// Who does the work that an entry needs only once, if other instances hold it too. Not saved: the next start
/// may have other peers.
struct Sharing {
  /// It falls in this instance's share of the inputs.
  bool ours = true;
  /// Its finder is a running Beagle, which does that work itself.
  bool attended = false;
  /// The trimmed copy of that finder can be used here, as far as is known.
  bool trimmed_there = false;
};

/// One file of the queue.
struct Entry {
  SeedId id = 0;
  std::string file_name{};
  /// Empty unless the entry is usable: its file is there, and the target runs it to the end.
  Bytes bytes{};
  /// Its options, or empty; see base/wire/options.h.
  Bytes head{};
  std::optional<SeedId> parent{};
  std::uint32_t depth = 1;
  /// As in ParsedName: a seed's name, or the fuzzer that it was taken from and its id there.
  std::string seed{}, peer{};
  std::uint32_t source = 0;
  bool new_edge = false;

  std::uint32_t path_hash = 0;
  std::uint64_t cost = 0;
  bool variable = false;

  bool favoured = false;
  bool fuzzed = false;
  Sharing sharing{};

  [[nodiscard]] Bytes test() const { return test_of(head, bytes); }
  [[nodiscard]] bool found() const { return seed.empty() && peer.empty(); }
  [[nodiscard]] bool usable() const { return !bytes.empty(); }
};

/// What someone knows of each entry. References stay valid.
template <typename T>
struct PerEntry {
  T& operator[](const Entry& entry) {
    if (entry.id >= values.size()) values.resize(entry.id + std::size_t{1});
    return values[entry.id];
  }

  /// By id. Entries past the end have the default.
  std::deque<T> values;
};

}  // namespace beagle
