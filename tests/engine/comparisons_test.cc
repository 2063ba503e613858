// What the engine makes of comparisons: the patches for one, and puzzles in a real compiled target.

#include <set>

#include "engine/mutation/patches.h"
#include "tests/engine/compiled_puzzle.h"

namespace beagle::test {
namespace {

using namespace testing;
using namespace std::literals;

Operand integer(std::uint64_t value, std::size_t size = 4) {
  return Operand{{reinterpret_cast<const std::uint8_t*>(&value), size}};
}

std::uint64_t negated(std::uint64_t value) { return -value; }

Operand text(std::string_view bytes) { return Operand{as_bytes(bytes)}; }

/// Every patched input, given what `pair.found` became in the run of `colourised`.
std::set<std::string> patched(const std::string& input, const OperandPair& pair,
                              const std::string& colourised, const Operand& found_there) {
  PatchFinder finder{as_bytes(input), as_bytes(colourised)};
  finder.locate({&found_there, 1}, pair.integer);
  std::vector<Patch> patches;
  finder.add_patches(pair, patches);
  std::set<std::string> results;
  for (const Patch& patch : patches) {
    Bytes result(input.size() - patch.removed + patch.bytes.size() + patch.padding);
    EXPECT_EQ(patch.apply(as_bytes(input), result), result.size());
    results.emplace(as_text(result));
  }
  return results;
}

std::set<std::string> patched(const std::string& input, const OperandPair& pair) {
  return patched(input, pair, input, pair.found);
}

TEST(Patches, WriteIntegersInTheOrderAndWidthThatTheInputHas) {
  EXPECT_THAT(patched("-AB-", {integer(0x4241), integer(0x5958), true}), ElementsAre("-XY-"));
  EXPECT_THAT(patched("-BA-", {integer(0x4241), integer(0x5958), true}), ElementsAre("-YX-"));
  EXPECT_THAT(patched("-A-", {integer('A'), integer(0x5958), true}), IsEmpty());
  EXPECT_THAT(patched("-\xfb-", {integer(negated(5)), integer('X'), true}), ElementsAre("-X-"));
  EXPECT_THAT(patched("-\xfb\xff\xff\xff-", {integer(negated(5)), integer('X'), true}),
              Contains("-X\0\0\0-"s));
  EXPECT_THAT(patched("-A", {integer('A'), integer(0x5a5958), true}), ElementsAre("-XYZ\0"s));
}

TEST(Patches, TryBothNeighboursOfABound) {
  EXPECT_THAT(patched("-A-", {integer('A'), integer('X'), true, true}), ElementsAre("-W-", "-X-", "-Y-"));
  EXPECT_THAT(patched("-A-", {integer('A'), integer('A'), true, true}), ElementsAre("-@-", "-B-"));
}

TEST(Patches, GoWhereTheColourisedInputPoints) {
  const OperandPair pair{integer('A', 1), integer('X', 1), true};
  EXPECT_THAT(patched("AAA", pair), SizeIs(3));
  EXPECT_THAT(patched("AAA", pair, "BCD", integer('C', 1)), ElementsAre("AXA"));
}

TEST(Patches, RewriteNumbersInText) {
  EXPECT_THAT(patched("n=417;", {integer(417), integer(negated(90000)), true}), ElementsAre("n=-90000;"));
  EXPECT_THAT(patched("n=-417;", {integer(negated(417)), integer(5), true}), ElementsAre("n=5;"));
  EXPECT_THAT(patched("0x1F3;", {integer(0x1f3), integer(0xbeef), true}), ElementsAre("0xbeef;"));
  EXPECT_THAT(patched("000644 ", {integer(0644), integer(8), true}), ElementsAre("000010 "));
}

TEST(Patches, ReplaceStringsAndMeetLengths) {
  EXPECT_THAT(patched("a word z", {text("word"), text("on")}),
              ElementsAre("a on\0d z"s, "a on z", "a onrd z"));
  EXPECT_THAT(patched("a ", {text(""), text("on")}), Contains("a on"));
  EXPECT_THAT(patched("abc", {integer(3), integer(5), true}), ElementsAre("abc\0\0"s));
}

TEST(Patches, StayInsideAnyInput) {
  Rng rng{1};
  const auto random_text = [&](std::uint32_t size) {
    std::string bytes(size, 0);
    for (char& byte : bytes) byte = "\0\0\1\xff-01a"[rng.below(8)];
    return bytes;
  };
  std::size_t total = 0;
  for (int round = 0; round < 2000; ++round) {
    const std::string input = random_text(1 + rng.below(12));
    const bool is_integer = rng.coin();
    const std::uint32_t size = is_integer ? 1U << rng.below(4) : rng.below(4);
    const OperandPair pair{text(random_text(size)), text(random_text(is_integer ? size : 2)), is_integer,
                           true};
    const std::set<std::string> results = patched(input, pair);
    EXPECT_THAT(results, Each(AllOf(Ne(input), Ne(""))));
    total += results.size();
  }
  EXPECT_GT(total, 1000U);
}

constexpr Techniques kNone{
    .comparisons = false, .program_tokens = false, .text = false, .data_feedback = false};
constexpr Techniques kComparisons{.program_tokens = false};

TEST_F(CompiledPuzzle, AMagicNumberInEachByteOrder) {
  expect_solved_only_with(kComparisons, kNone, "little_magic", HasSubstr("\xde\xc0\xed\x5e\x0d\xf0\xad\x8b"));
  expect_solved_only_with(kComparisons, kNone, "big_magic", HasSubstr("\x8b\xad\xf0\x0d\x5e\xed\xc0\xde"));
}

TEST_F(CompiledPuzzle, NestedKeywordsByComparisons) {
  expect_solved_only_with(kComparisons, kNone, "keywords", StartsWith("select marzipan "));
}

TEST_F(CompiledPuzzle, NestedKeywordsByTheProgramsOwnTokens) {
  // Havoc has to guess where each one goes, which takes from tens of thousands of runs to millions.
  options.max_runs = 1'000'000;
  int solved = 0;
  for (const std::uint64_t seed : {1U, 2U, 3U, 4U, 5U}) {
    solved += solve("keywords", {.comparisons = false}, seed).starts_with("select marzipan ") ? 1 : 0;
  }
  EXPECT_EQ(solve("keywords", kNone, 1), "");
  EXPECT_GE(solved, 3);
}

TEST_F(CompiledPuzzle, AWideSwitch) {
  expect_solved_only_with(kComparisons, kNone, "wide_switch", SizeIs(Ge(4)));
}

TEST_F(CompiledPuzzle, RealNumbersAndWideIntegers) {
  add_seed("a", "sixteen bytes...");
  expect_solved_only_with(kComparisons, kNone, "real_range", SizeIs(Ge(12)));
  expect_solved_only_with(kComparisons, kNone, "wide_magic", StartsWith("\x01\xff\xee\xdd"));
}

TEST_F(CompiledPuzzle, ALengthField) {
  expect_solved_only_with({}, {.comparisons = false, .data_feedback = false}, "length_field",
                          SizeIs(Ge(300)));
}

TEST_F(CompiledPuzzle, ANumberInText) {
  expect_solved_only_with({}, {.comparisons = false}, "decimal", HasSubstr("48151623"));
  add_seed("a", "12");
  expect_solved_only_with({}, {.comparisons = false}, "hexadecimal", HasSubstr("5eedc0de"));
}

TEST_F(CompiledPuzzle, AnAdditiveChecksum) {
  expect_solved_only_with(kComparisons, kNone, "checksum", SizeIs(Ge(24)));
}

TEST_F(CompiledPuzzle, ColourisationFindsTheFieldAmongEqualBytes) {
  add_seed("a", std::string(4000, '\0'));
  options.max_runs = 3000;
  expect_solved_only_with({}, {.colourisation = false}, "haystack", SizeIs(Ge(4000)));
}

TEST_F(CompiledPuzzle, InputsGrowAsFarAsTheyNeed) {
  options.max_runs = 500'000;
  EXPECT_THAT(solve("long_input", kNone, 1), SizeIs(Gt(5000)));
  options.max_runs = 100;
  EXPECT_THAT(solve("long_input", kComparisons, 1), SizeIs(5001));
}

TEST_F(CompiledPuzzle, NoSeedOrAnEmptyOneWillDo) {
  add_seed("a", "");
  EXPECT_NE(solve("keywords", {}, 1), "");
  std::filesystem::remove(seeds / "a");
  EXPECT_NE(solve("keywords", {}, 1), "");
  EXPECT_THAT(messages, HasSubstr("starting from one byte"));
}

TEST_F(CompiledPuzzle, TheSameSeedGivesTheSameQueueAndClassicLogsNothing) {
  solve("wide_switch", {}, 1);
  const auto queue = files("queue");
  EXPECT_THAT(queue, Contains(Key(HasSubstr("op:compare,pos:"))));
  solve("wide_switch", {}, 1);
  EXPECT_EQ(files("queue"), queue);

  options.classic = scheduling.classic = true;
  EXPECT_EQ(solve("wide_switch", {}, 1), "");
  EXPECT_EQ(stat("comparison_runs"), "0");
}

}  // namespace
}  // namespace beagle::test
