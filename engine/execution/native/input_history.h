#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "engine/execution/batch.h"

namespace beagle {

/// Inputs in the order they ran, kept in case a later one crashes because of them.
class InputHistory {
 public:
  InputHistory() { bytes_.reserve(kBudget + 2 * wire::kMaxInputSize); }

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] bool full() const { return bytes_.size() + size() * sizeof ends_[0] >= kBudget; }
  [[nodiscard]] ByteView input(std::size_t index) const {
    return {bytes_.data() + offset(index), ends_[index] - offset(index)};
  }

  /// Needs a batch that is not empty.
  void append(const Batch& batch) {
    const std::uint32_t base = offset(size());
    const std::uint8_t* const start = batch.input(0).data();
    bytes_.insert(bytes_.end(), start, start + batch.offset(batch.size()));
    for (std::size_t index = 1; index <= batch.size(); ++index) ends_.push_back(base + batch.offset(index));
  }

  /// The input at `index` becomes the first.
  void drop_before(std::size_t index) {
    if (index == 0) return;
    const std::uint32_t dropped = offset(index);
    bytes_.erase(bytes_.begin(), bytes_.begin() + dropped);
    ends_.erase(ends_.begin(), ends_.begin() + static_cast<std::ptrdiff_t>(index));
    for (std::uint32_t& end : ends_) end -= dropped;
  }

 private:
  /// Thousands of large inputs or a million small ones: enough that starting a new process then costs
  /// nothing.
  static constexpr std::size_t kBudget = 32U << 20;

  [[nodiscard]] std::uint32_t offset(std::size_t index) const { return index == 0 ? 0 : ends_[index - 1]; }

  Bytes bytes_;
  std::vector<std::uint32_t> ends_;
};

}  // namespace beagle
