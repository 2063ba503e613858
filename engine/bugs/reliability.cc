#include "engine/bugs/reliability.h"

#include "engine/execution/process/start_up.h"

namespace beagle {

Reliability measure_reliability(const Bug& bug, Laboratory& laboratory, const std::filesystem::path& folder,
                                std::chrono::milliseconds limit, std::chrono::nanoseconds budget,
                                const std::function<bool()>& keep_going) {
  const auto count = [&](Needs needs, bool until_a_miss) {
    Invocation invocation = bug.invocation;
    invocation.target.random_addresses = !needs.fixed_addresses;
    if (!needs.input_in_memory) invocation.target.input_folder = std::filesystem::absolute(folder);
    Reliability result{needs};
    // The first run also starts the symbolizer, so the clock starts after it.
    std::chrono::steady_clock::time_point end;
    do {
      Examination seen = laboratory.examine(invocation, bug.input, limit);
      if (!keep_going()) break;
      if (result.tries++ == 0) end = std::chrono::steady_clock::now() + budget;
      result.shown += seen.prefer([&](const Fault& fault) { return same_bug(fault, bug.fault); });
    } while (result.tries < kReliabilityRuns && std::chrono::steady_clock::now() < end &&
             (!until_a_miss || result.shown == result.tries));
    return result;
  };

  Reliability best = count({}, false);
  const bool fixed = can_fix_addresses();
  for (const Needs needs : {Needs{fixed, false}, Needs{false, true}, Needs{fixed, true}}) {
    if (best.shown == best.tries || bug.fault.kind == kUnreproduced) break;
    // A fault that is flaky besides needs all its chances.
    const bool last_hope = best.shown == 0 && needs.fixed_addresses == fixed && needs.input_in_memory;
    const Reliability other = count(needs, !last_hope);
    if (other.shown > 0 && (other.shown == other.tries || last_hope)) best = other;
  }
  return keep_going() ? best : Reliability{};
}

}  // namespace beagle
