#include "engine/bugs/reliability.h"

namespace beagle {

void measure_reliability(Bug& bug, Laboratory& laboratory, const std::filesystem::path& folder,
                         std::chrono::milliseconds limit, std::chrono::nanoseconds budget,
                         const std::function<bool()>& keep_going) {
  struct Count {
    Needs needs;
    std::uint32_t shown = 0, tries = 0;
  };
  const auto count = [&](Needs needs, bool until_a_miss) {
    Invocation invocation = bug.invocation;
    invocation.target.random_addresses = !needs.fixed_addresses;
    if (!needs.input_in_memory) invocation.target.input_folder = std::filesystem::absolute(folder);
    Count result{needs};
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

  Count best = count({}, false);
  for (const Needs needs : {Needs{true, false}, Needs{false, true}, Needs{true, true}}) {
    if (best.shown == best.tries || bug.fault.kind == kUnreproduced) break;
    // A fault that is flaky besides needs all its chances.
    const bool last_hope = best.shown == 0 && needs.fixed_addresses && needs.input_in_memory;
    const Count other = count(needs, !last_hope);
    if (other.shown > 0 && (other.shown == other.tries || last_hope)) best = other;
  }
  if (!keep_going()) return;
  bug.reproduced = best.shown;
  bug.tries = best.tries;
  bug.invocation.needs = best.needs;
}

}  // namespace beagle
