// What gets a campaign past checksums, lengths, text and a stall.

#include "engine/mutation/lengths.h"
#include "engine/mutation/text.h"
#include "tests/engine/compiled_puzzle.h"

namespace beagle::test {
namespace {

using namespace testing;
using namespace std::literals;

TEST(Lengths, FollowEditsInsideBeforeAndAcrossThem) {
  const auto edited = [](Edit edit) {
    Bytes input{'-', 5, '-', 2, 'a', 'b', '-', '-'};
    Length lengths[] = {{.position = 1, .start = 2, .end = 7, .width = 1},
                        {.position = 3, .start = 4, .end = 6, .width = 1}};
    input.erase(input.begin() + edit.at, input.begin() + edit.at + edit.removed);
    input.insert(input.begin() + edit.at, edit.added, '+');
    keep_lengths(lengths, edit, input.data());
    return std::string{as_text(input)};
  };
  EXPECT_EQ(edited({5, 0, 2}), "-\7-\4a++b--");
  EXPECT_EQ(edited({6, 0, 1}), "-\6-\3ab+--");
  EXPECT_EQ(edited({4, 1, 0}), "-\4-\1b--");
  EXPECT_EQ(edited({0, 0, 2}), "++-\5-\2ab--");
  EXPECT_EQ(edited({8, 0, 1}), "-\5-\2ab--+");
  EXPECT_EQ(edited({5, 3, 0}), "-\3-\1a");
  EXPECT_EQ(edited({3, 2, 0}), "-\3-b--");
}

TEST(Text, HasWordsLinesAndGroups) {
  const ByteView text = as_bytes("one  f_2(a(b), 'c)')\nend(");
  const auto part = [&](std::optional<Stretch> found) { return found ? as_text(found->in(text)) : "none"; };
  EXPECT_EQ(part(phrase_at(text, 6)), "f_2");
  EXPECT_EQ(part(phrase_at(text, 1, 3)), "one  f_2(");
  EXPECT_EQ(part(line_at(text, 4)), "one  f_2(a(b), 'c)')\n");
  EXPECT_EQ(part(group_near(text, 9)), "(b)");
  EXPECT_EQ(part(group_at(text, 15)), "'c)'");
  EXPECT_EQ(part(group_at(text, 24)), "none");
  EXPECT_EQ(part(word_near(text, 24)), "one");
  EXPECT_TRUE(is_text(as_bytes("caf\xc3\xa9 au lait\r\n")));
  EXPECT_TRUE(is_made_of_words(text));
  EXPECT_FALSE(is_made_of_words(as_bytes("_ZN6beagle7is_textE\n")));
  EXPECT_FALSE(is_text(as_bytes("\x7f\x45LF\2\1\1\0"sv)));
}

TEST_F(CompiledPuzzle, NestedChecksumsAreRepairedInAllThatIsSaved) {
  add_seed("a", "thirty-two bytes with no sum yet");
  expect_solved_only_with({}, {.checksums = false}, "nested_sums", HasSubstr("marzipan"));
  ASSERT_NE(solve("nested_sums", {}, 1), "");
  EXPECT_EQ(stat("checksums"), "2");
  const std::string crash = options.output / "crashes" / files("crashes").begin()->first;
  EXPECT_EQ(run({{"env", "PUZZLE=nested_sums", options.target.command[0], crash}}).status, 128 + SIGABRT);
}

TEST_F(CompiledPuzzle, ACrashBehindASumThatDoesNotRepeatIsKept) {
  add_seed("a", "thirty-two bytes with no sum yet");
  const TemporaryDirectory folder;
  ASSERT_EQ(::setenv("MARK", (folder.path() / "mark").c_str(), 1), 0);
  EXPECT_EQ(solve("once_behind_sum", {}, 1), "");
  EXPECT_THAT(files("unconfirmed"), Contains(Pair(_, HasSubstr("licorice"))));
}

TEST_F(CompiledPuzzle, NestedFramesGrow) {
  add_seed("a", "\0\x0c\x06\0\xe1\xe2\xe3\xe4\xe5\xe6\x94\x93\x92\x91\x84\x83\x82\x81"s);
  options.max_runs = 100'000;
  expect_solved_only_with({.comparisons = false, .program_tokens = false},
                          {.comparisons = false, .program_tokens = false, .lengths = false}, "nested_frames",
                          SizeIs(Gt(110)), 1);
}

TEST_F(CompiledPuzzle, WordsOfTheProgramThatItNeverComparesWith) {
  add_seed("a", "one two three");
  options.max_runs = 250'000;
  options.trim = false;
  expect_solved_only_with({}, {.text = false}, "hashed_words", StartsWith("marzipan liquorice nougatine"), 1);
}

TEST_F(CompiledPuzzle, EveryWordIsTriedInEachPartOfAName) {
  add_seed("a", "one.two (three)");
  options.max_runs = 1'500;
  scheduling.deterministic = Deterministic::kNone;
  options.trim = false;
  expect_solved_only_with({.comparisons = false}, {.comparisons = false, .fragments = false}, "dotted_name",
                          StartsWith("liquorice.nougatine"));
}

TEST_F(CompiledPuzzle, ARestartClimbsOldEdgesByAnotherWay) {
  add_seed("a", "199999");
  for (const char* seed : {"009999", "001999", "001299", "001239", "001234"}) add_seed(seed, seed);
  options.max_runs = 2'000'000;
  const Techniques on{.comparisons = false, .text = false, .data_feedback = false, .longer_inputs = false};
  Techniques off = on;
  off.restarts = false;
  EXPECT_THAT(solve("other_key", on, 1), SizeIs(Ge(6)));
  EXPECT_EQ(solve("other_key", off, 1), "");
}

TEST_F(CompiledPuzzle, AStalledCampaignTriesFarLongerInputs) {
  add_seed("a", "01010101");
  options.max_runs = 150'000;
  const Techniques on{.comparisons = false, .text = false, .data_feedback = false, .restarts = false};
  Techniques off = on;
  off.longer_inputs = false;
  expect_solved_only_with(on, off, "many_records", SizeIs(Gt(4000)));
}

TEST_F(CompiledPuzzle, BalancedBrackets) {
  add_seed("a", "call(arg)");
  options.max_runs = 100'000;
  options.trim = false;
  expect_solved_only_with({.program_tokens = false}, {.program_tokens = false, .text = false}, "deep_calls",
                          StartsWith("call(call(call(call(arg))))"));
}

TEST_F(CompiledPuzzle, ATableAndANearMissNeedDataFeedback) {
  add_seed("a", "\1\2\3\4\5\6\7\10");
  options.max_runs = 600'000;
  const Techniques on{.program_tokens = false, .restarts = false, .longer_inputs = false};
  Techniques off = on;
  off.data_feedback = false;
  for (const char* puzzle : {"table_walk", "masked_magic"}) {
    EXPECT_THAT(solve(puzzle, on, 1), SizeIs(Ge(8))) << puzzle;
    EXPECT_THAT(files("queue"), SizeIs(Lt(8))) << "the steps stay out of the queue";
    EXPECT_EQ(solve(puzzle, off, 1), "") << puzzle;
    EXPECT_GT(std::stoull(stat("stalled_execs")), 500'000U);
  }
}

TEST_F(CompiledPuzzle, TacticsWaitForAStallAndDifferBetweenWorkers) {
  const auto runs_by_tactic = [&](std::uint64_t runs, std::size_t worker) {
    options.max_runs = runs;
    options.worker = worker;
    EXPECT_EQ(solve("table_walk", {.program_tokens = false}, 1), "");
    return std::vector{stat("data_runs"), stat("restart_runs"), stat("grow_runs")};
  };
  EXPECT_THAT(runs_by_tactic(30'000, 0), Each("0"));
  EXPECT_THAT(runs_by_tactic(70'000, 0), ElementsAre(Ne("0"), "0", "0"));
  EXPECT_THAT(runs_by_tactic(70'000, 1), ElementsAre("0", Ne("0"), "0"));
  EXPECT_THAT(runs_by_tactic(250'000, 0), Each(Ne("0")));

  const std::uint64_t stalled = std::stoull(stat("stalled_execs"));
  options.fresh = false;
  runs_by_tactic(1'000, 0);
  EXPECT_GT(std::stoull(stat("stalled_execs")), stalled) << "a resume remembers the stall";
}

}  // namespace
}  // namespace beagle::test
