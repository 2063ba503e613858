#pragma once

// Finding the parts of a large map that a run has used, by wire::Coverage::marks.

#include "base/wire/harvest.h"
#include "llvm_mode/runtime/connection.h"

namespace beagle::runtime {

inline constexpr std::uint32_t kBlocksPerMark = wire::kEdgesPerMark / wire::kBlockSize;

static inline std::uint32_t mark_count(const Connection& fuzzer) {
  return fuzzer.edge_count() / wire::kEdgesPerMark + 1;
}

/// For functions that may still be running when later runs begin.
static inline void make_marks_last(const Connection& fuzzer) {
  for (std::uint32_t mark = 0, end = mark_count(fuzzer); mark < end; ++mark)
    fuzzer.coverage->lasting_marks[mark] |= fuzzer.coverage->marks[mark];
}

static inline void reset_marks(const Connection& fuzzer) {
  for (std::uint32_t mark = 0, end = mark_count(fuzzer); mark < end; ++mark)
    fuzzer.coverage->marks[mark] = fuzzer.coverage->lasting_marks[mark];
}

/// Resets the marks, and writes their blocks to `list`.
static inline wire::Blocks take_marks(const Connection& fuzzer, std::uint32_t* list) {
  constexpr std::uint32_t kStride = 64;
  std::uint8_t* const marks = fuzzer.coverage->marks;
  const std::uint32_t blocks = wire::blocks_for(fuzzer.edge_count());
  std::uint32_t count = 0;
  std::uint32_t unlisted = 0;
  for (std::uint32_t first = 0; first * kBlocksPerMark < blocks; first += kStride) {
    std::uint64_t any = 0;
    for (std::uint32_t at = 0; at < kStride; at += 8) any |= wire::load_word(marks + first + at);
    if (any == 0) continue;
    for (std::uint32_t at = first; at < first + kStride; at += 8) {
      for (std::uint64_t set = wire::load_word(marks + at) & 0x0101010101010101; set != 0; set &= set - 1) {
        const std::uint32_t mark = at + static_cast<std::uint32_t>(__builtin_ctzll(set)) / 8;
        marks[mark] = fuzzer.coverage->lasting_marks[mark];
        if (unlisted < mark * kBlocksPerMark) unlisted = mark * kBlocksPerMark;
        while (unlisted < (mark + 2) * kBlocksPerMark && unlisted < blocks) list[count++] = unlisted++;
      }
    }
  }
  return {count, list};
}

static inline bool is_all_marked(const Connection& fuzzer, const wire::Harvest& harvest) {
  for (std::uint32_t next = 0; next < harvest.block_count; ++next) {
    const std::uint32_t mark = harvest.indexes[next] / kBlocksPerMark;
    if (fuzzer.coverage->marks[mark] == 0 && (mark == 0 || fuzzer.coverage->marks[mark - 1] == 0))
      return false;
  }
  return true;
}

}  // namespace beagle::runtime
