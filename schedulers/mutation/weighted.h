#pragma once

#include "schedulers/mutation_scheduler.h"

namespace beagle {

/// The base of the schedulers that draw every operator from one set of weights, at first equal.
class WeightedScheduler : public MutationScheduler {
 public:
  void init(std::span<const std::string_view> operators, OperatorSet usable, Rng& /*rng*/) override {
    operator_count_ = operators.size();
    set_usable(usable);
  }

  void set_usable(OperatorSet usable) override {
    usable_ = usable;
    set_weights(weights_);
  }

  Ticket select(std::span<OperatorId> stack, Rng& rng) override {
    distribution_.fill(stack, rng);
    return 0;
  }

  void report(const MutationReport& /*result*/, Rng& /*rng*/) override {}

  [[nodiscard]] std::vector<double> distribution() const override {
    return {distribution_.chances().begin(), distribution_.chances().begin() + operator_count_};
  }

 protected:
  void set_weights(const Weights& weights) {
    weights_ = weights;
    distribution_ = {weights, usable_};
  }
  [[nodiscard]] const Weights& weights() const { return weights_; }
  [[nodiscard]] std::size_t operator_count() const { return operator_count_; }

 private:
  std::size_t operator_count_ = 0;
  OperatorSet usable_ = 1;
  Weights weights_{};
  Distribution distribution_;
};

/// AFL's choice: every usable operator is as likely as any other.
class UniformScheduler final : public WeightedScheduler {
 public:
  [[nodiscard]] std::string name() const override { return "uniform"; }
};

}  // namespace beagle
