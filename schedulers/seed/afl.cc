#include "schedulers/seed/afl.h"

#include <algorithm>

namespace beagle {

void AflSeedScheduler::report_added(const SeedInfo& seed) {
  seeds_.add(seed.id, {.length = seed.length, .fuzzed = seed.fuzzed});
}

void AflSeedScheduler::report_favoured(std::span<const SeedId> favoured) {
  seeds_.set_favoured(favoured);
  count_pending_favoured();
}

void AflSeedScheduler::count_pending_favoured() {
  pending_favoured_ = static_cast<std::size_t>(std::ranges::count_if(
      seeds_.ids(), [&](SeedId id) { return seeds_[id].favoured && !seeds_[id].fuzzed; }));
}

void AflSeedScheduler::report_visit(SeedId seed) {
  AflSeed& row = seeds_[seed];
  if (row.favoured && !row.fuzzed) --pending_favoured_;
  row.fuzzed = true;
}

std::uint32_t AflSeedScheduler::skip_percent(SeedId seed) const {
  const AflSeed& row = seeds_[seed];
  if (pending_favoured_ > 0) return row.fuzzed || !row.favoured ? 99 : 0;
  if (row.favoured || seeds_.size() <= 10) return 0;
  return !row.fuzzed && cycle_ > 1 ? 75 : 95;
}

SeedId AflSeedScheduler::select(Rng& rng) {
  const std::vector<SeedId>& ids = seeds_.ids();
  for (auto at = std::lower_bound(ids.begin(), ids.end(), next_);; ++at) {
    if (at == ids.end()) {
      at = ids.begin();
      ++cycle_;
    }
    if (rng.below(100) < skip_percent(*at)) continue;
    next_ = *at + 1;
    return *at;
  }
}

void AflSeedScheduler::save(StateWriter& out) const {
  out.put(next_);
  TabledSeedScheduler::save(out);
}

void AflSeedScheduler::load(StateReader& in) {
  const auto next = in.get<SeedId>();
  TabledSeedScheduler::load(in);
  next_ = next;
  count_pending_favoured();
}

}  // namespace beagle
