#include "engine/execution/native/input_history.h"

#include <algorithm>

namespace beagle {
namespace {

/// Thousands of large inputs or a million small ones: enough that starting a new process then costs nothing.
constexpr std::size_t kBudget = 32U << 20;
constexpr std::size_t kCapacity = kBudget + Batch::kRoom;

}  // namespace

InputHistory::InputHistory() : room_{new std::uint8_t[kCapacity]} { copies_.reserve(kCapacity); }

bool InputHistory::full() const {
  const std::size_t index_bytes = ends_.size() * sizeof(std::uint32_t) + stretches_.size() * sizeof(Stretch);
  return room_used_ + copies_.size() + index_bytes >= kBudget;
}

ByteView InputHistory::input(std::size_t index) const {
  const Stretch& stretch = *(std::ranges::upper_bound(stretches_, index, {}, &Stretch::first_input) - 1);
  const std::uint32_t start = index == stretch.first_input ? 0 : ends_[index - 1];
  return {stretch.bytes + start, ends_[index] - start};
}

void InputHistory::append(const Batch& batch) {
  const ByteView bytes{batch.input(0).data(), batch.offset(batch.size())};
  if (batch.lies_in({room_.get(), kCapacity})) {
    stretches_.push_back({size(), bytes.data()});
    room_used_ = static_cast<std::size_t>(bytes.data() - room_.get()) + bytes.size();
  } else {
    stretches_.push_back({size(), copies_.data() + copies_.size()});
    copies_.insert(copies_.end(), bytes.begin(), bytes.end());
  }
  for (std::size_t index = 1; index <= batch.size(); ++index) ends_.push_back(batch.offset(index));
}

void InputHistory::clear() {
  room_used_ = 0;
  copies_.clear();
  stretches_.clear();
  ends_.clear();
}

}  // namespace beagle
