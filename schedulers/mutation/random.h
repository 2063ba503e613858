#pragma once

#include "schedulers/mutation/weighted.h"

namespace beagle {

/// The control that learns nothing: it starts uniform, and redraws every weight from 1..128 at intervals.
class RandomScheduler final : public WeightedScheduler {
 public:
  /// In operators selected.
  static constexpr std::uint64_t kInterval = std::uint64_t{1} << 20;

  [[nodiscard]] std::string name() const override { return "random"; }

  Ticket select(std::span<OperatorId> stack, Rng& rng) override {
    if (selected_ >= kInterval) {
      selected_ -= kInterval;
      Weights drawn{};
      for (double& weight : std::span{drawn}.first(operator_count())) weight = 1 + rng.below(128);
      set_weights(drawn);
    }
    selected_ += stack.size();
    return WeightedScheduler::select(stack, rng);
  }

  void save(StateWriter& out) const override {
    out.put(selected_);
    for (const double weight : weights()) out.put(static_cast<std::uint8_t>(weight));
  }

  void load(StateReader& in) override {
    const auto selected = in.get<std::uint64_t>();
    Weights saved{};
    for (double& weight : saved) weight = in.get<std::uint8_t>();
    selected_ = selected;
    set_weights(saved);
  }

 private:
  std::uint64_t selected_ = 0;
};

}  // namespace beagle
