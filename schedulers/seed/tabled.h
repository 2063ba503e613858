#pragma once

#include <optional>

#include "schedulers/seed_scheduler.h"
#include "schedulers/seed_table.h"

namespace beagle {

/// The base of the seed schedulers: a table whose rows have a `length`, a cycle count and AFL's splice
/// partner.
template <typename Row>
class TabledSeedScheduler : public SeedScheduler {
 public:
  void report_trimmed(SeedId seed, std::uint32_t length, std::uint64_t /*cost*/) override {
    seeds_[seed].length = length;
  }

  /// A uniform draw, moved forward past `seed` and entries too short. Falling off the end of the queue fails.
  std::optional<SeedId> select_partner(SeedId seed, Rng& rng) override {
    const std::vector<SeedId>& ids = seeds_.ids();
    const auto count = static_cast<std::uint32_t>(ids.size());
    if (count < 2) return std::nullopt;
    std::uint32_t at = rng.below(count);
    while (ids[at] == seed) at = rng.below(count);
    while (at < count && (ids[at] == seed || seeds_[ids[at]].length < 2)) ++at;
    return at < count ? std::optional{ids[at]} : std::nullopt;
  }

  [[nodiscard]] std::uint64_t cycle() const override { return cycle_; }

  void save(StateWriter& out) const override {
    out.put(cycle_);
    seeds_.save(out);
  }

  void load(StateReader& in) override {
    const auto cycle = in.get<std::uint64_t>();
    StateReader::require(cycle >= 1);
    seeds_.load(in);
    cycle_ = cycle;
  }

 protected:
  SeedTable<Row> seeds_;
  std::uint64_t cycle_ = 1;
};

}  // namespace beagle
