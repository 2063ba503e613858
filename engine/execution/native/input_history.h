#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/bytes.h"
#include "engine/execution/batch.h"

namespace beagle {

/// Inputs in the order they ran, kept in case a later one crashes because of them. Most are not copied here:
/// their batch is built in place. The target still gets a copy, which costs less than mapping all this memory
/// into each new process.
class InputHistory {
 public:
  InputHistory();

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] bool full() const;
  [[nodiscard]] ByteView input(std::size_t index) const;

  /// See Harness::lend_room(). Needs !full().
  void lend_room(Batch& batch) { batch.build_in(&room_[room_used_]); }
  /// Needs !full(), and a batch that is not empty.
  void append(const Batch& batch);
  void clear();

 private:
  /// One batch.
  struct Stretch {
    std::size_t first_input;
    const std::uint8_t* bytes;
  };

  std::unique_ptr<std::uint8_t[]> room_;
  std::size_t room_used_ = 0;
  /// Of the batches that were built elsewhere. It never outgrows its first capacity.
  Bytes copies_;
  std::vector<Stretch> stretches_;
  /// Each counts from the start of its stretch.
  std::vector<std::uint32_t> ends_;
};

}  // namespace beagle
