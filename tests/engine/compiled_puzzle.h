#pragma once

#include "tests/engine/fake_target.h"
#include "tests/support/commands.h"

namespace beagle::test {

/// Campaigns on tests/targets/puzzles.c.
class CompiledPuzzle : public FakeCampaign {
 protected:
  CompiledPuzzle() {
    add_seed("a", "x");
    options.target.command = {build_target("puzzles.c", {"-O2", "-fsanitize=fuzzer"})};
    options.timeout = std::chrono::seconds{5};
    options.max_runs = 50'000;
    options.fresh = options.stop_at_first_crash = true;
  }

  /// The input that solves it, or nothing.
  std::string solve(const std::string& puzzle, Techniques techniques, std::uint64_t seed) {
    options.target.environment = {"PUZZLE=" + puzzle};
    options.techniques = techniques;
    options.random_seed = seed;
    Schedulers schedulers = make_schedulers(scheduling);
    BugKeeper nobody;
    run_campaign(options, schedulers, *this, nobody);
    return files("crashes").empty() ? "" : files("crashes").begin()->second;
  }

  /// `misses` of the three campaigns may fail with it, for a puzzle that takes luck as well.
  void expect_solved_only_with(Techniques on, Techniques off, const std::string& puzzle,
                               const testing::Matcher<std::string>& solution, int misses = 0) {
    for (const std::uint64_t seed : {1U, 2U, 3U}) {
      const std::string found = solve(puzzle, on, seed);
      if (!found.empty() || misses-- <= 0) EXPECT_THAT(found, solution) << puzzle << ", seed " << seed;
      EXPECT_EQ(solve(puzzle, off, seed), "") << puzzle << ", seed " << seed;
    }
  }
};

}  // namespace beagle::test
