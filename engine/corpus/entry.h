#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "schedulers/queue_observer.h"

namespace beagle {

/// How far the deterministic stages have got with an entry. They may take several visits.
struct DeterministicProgress {
  static constexpr std::uint8_t kDone = 0xff;

  /// Counts the stages from flip1.
  std::uint8_t step = 0;
  std::uint32_t offset = 0;
  /// The effector map: for each 8 bytes, whether inverting one of them changed the path. After a survey it
  /// has a flag for each byte.
  std::vector<std::uint8_t> effective;

  [[nodiscard]] bool done() const { return step == kDone; }
};

/// One file of the queue.
struct Entry {
  SeedId id = 0;
  std::string file_name{};
  /// Empty unless the entry is usable: its file is there, and the target runs it to the end.
  Bytes bytes{};
  std::optional<SeedId> parent{};
  std::uint32_t depth = 1;
  /// Found by fuzzing, or taken from another fuzzer. A seed is neither.
  bool found = false;
  bool imported = false;
  bool new_edge = false;

  std::uint32_t edge_count = 0;
  std::uint32_t path_hash = 0;
  std::uint64_t cost = 0;
  bool variable = false;

  bool favoured = false;
  bool fuzzed = false;
  bool trimmed = false;
  /// It has had the input-to-state stage since this start. Not saved: the stage also refills havoc's
  /// operands.
  bool compared = false;
  DeterministicProgress deterministic{};
  /// Another instance does that work on it. Not saved: the next start may have other peers.
  bool trimmed_elsewhere = false;
  bool deterministic_elsewhere = false;
  /// Its mutants have timed out repeatedly; and the runs that it has still to forgo for that.
  bool times_out = false;
  std::uint64_t timeout_debt = 0;

  [[nodiscard]] bool usable() const { return !bytes.empty(); }
};

}  // namespace beagle
