#include <gtest/gtest.h>

#include <csignal>

#include "engine/evaluation/evaluator.h"
#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

TEST(UnseenOutput, IsSkippedOnlyWhenAskedAndWhereNothingCouldTell) {
  const Workspace work{"printer.c", "p"};
  Evaluator evaluator{{.target = {.command = {work / "target"}}}, {}};
  // The signal that ends each way, or 0. Some runs are audited by a fresh process, so the commonest counts.
  const auto signal_of = [&](const char* way) {
    Batch batch;
    for (int copy = 0; copy < 9; ++copy) batch.add(as_bytes(way));
    evaluator.run(batch, Detail::kNovelty);
    std::vector<int> signals;
    for (const RunResult& result : batch.results()) signals.push_back(result.signal);
    std::ranges::sort(signals);
    return signals.at(4);
  };
  EXPECT_EQ(signal_of("p"), 0);
  EXPECT_EQ(signal_of("1"), SIGSEGV);
  evaluator.skip_unseen_output(true);
  for (const char* way : {"n", "u", "f"}) EXPECT_EQ(signal_of(way), 0) << way;
  for (const char* way : {"w", "s"}) EXPECT_EQ(signal_of(way), SIGSEGV) << way;
  for (const char* way : {"p", "0"}) EXPECT_EQ(signal_of(way), SIGABRT) << way;
  evaluator.skip_unseen_output(false);
  EXPECT_EQ(signal_of("p"), 0);
}

}  // namespace
}  // namespace beagle::test
