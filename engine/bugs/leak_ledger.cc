#include "engine/bugs/leak_ledger.h"

#include <algorithm>
#include <utility>

namespace beagle {

std::optional<LeakLedger::Leak> LeakLedger::sort(std::vector<Leak> leaks, bool seed,
                                                 const std::function<bool(const Fault&)>& is_listed) {
  if (seed && leaks.empty()) every_seed_leaks_ = false;
  std::erase_if(leaks,
                [&](const Leak& leak) { return !signatures_.insert(leak.sighting.fault.signature).second; });
  if (leaks.empty()) return std::nullopt;
  std::stable_partition(leaks.begin(), leaks.end(),
                        [&](const Leak& leak) { return is_listed(leak.sighting.fault); });
  if (!every_seed_leaks_ || (!seed && !habit_)) return std::move(leaks.front());

  const bool first = !habit_;
  for (const Leak& leak : std::span{leaks}.subspan(first ? 1 : 0))
    also_at_.insert(describe(leak.sighting.fault.site));
  if (!first) {
    held_.push_back(std::move(leaks.front()));
    return std::nullopt;
  }
  habit_ = leaks.front().sighting.fault;
  places_of_habit_ = leaks.size();
  return std::move(leaks.front());
}

std::vector<LeakLedger::Leak> LeakLedger::release() {
  constexpr std::size_t kFew = 2;
  if (every_seed_leaks_ && (places_of_habit_ > 1 || also_at_.size() > kFew)) return {};
  also_at_.clear();
  return std::exchange(held_, {});
}

}  // namespace beagle
