// The engine's parts on their own: operators, tokens, dictionaries, culling and the tests of novelty.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "engine/corpus/favoured_set.h"
#include "engine/evaluation/evaluator.h"
#include "engine/findings/finding_history.h"
#include "engine/mutation/dictionary.h"
#include "engine/mutation/operators.h"
#include "engine/mutation/redundancy.h"
#include "engine/mutation/stack_depths.h"
#include "engine/mutation/words.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

using namespace testing;
using namespace std::literals;

Bytes bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

class Operators : public Test {
 protected:
  Operators() { tokens.operands().add(1, {Operand{as_bytes("bc")}, Operand{as_bytes("KEY")}}, rng); }

  /// Nothing if the operator did not apply.
  std::optional<std::string> apply(const Operator& op, const std::string& input, bool classic = false) {
    std::memcpy(buffer.data(), input.data(), input.size());
    const std::size_t guard =
        std::min<std::size_t>(input.size() + HavocShape::kMaxBlock, wire::kMaxInputSize);
    buffer[guard] = 0xa5;
    const HavocShape shape{classic, 3, 10'000'000};
    Mutant mutant{buffer.data(),  static_cast<std::uint32_t>(input.size()), rng, shape, tokens,
                  as_bytes("DON")};
    if (focus) {
      mutant.focus = *focus;
      mutant.focus_width = 2;
    }
    const bool applied = op.apply(mutant);
    EXPECT_TRUE(mutant.size >= 1 && mutant.size <= guard && buffer[guard] == 0xa5) << op.name;
    std::string result{as_text(buffer).substr(0, mutant.size)};
    if (applied) return result;
    EXPECT_TRUE(result == input) << op.name;
    return std::nullopt;
  }

  /// All that the havoc operator of this name makes of `input`.
  std::set<std::string> results(std::string_view name, const std::string& input, bool classic = false) {
    std::set<std::string> all;
    for (const Operator& op : operators_of(OperatorTable::kHavoc, classic)) {
      for (int i = 0; op.name == name && i < 3000; ++i)
        all.insert(apply(op, input, classic).value_or("none"));
    }
    return all;
  }

  Bytes buffer = Bytes(wire::kMaxInputSize + 1);
  std::optional<std::uint32_t> focus;
  Rng rng{1};
  Tokens tokens{{bytes_of("XY")}};
};

TEST_F(Operators, StayInsideTheInputAtEverySize) {
  for (const std::uint32_t size :
       {1U, 2U, 3U, 4U, 7U, 8U, 33U, 2000U, wire::kMaxInputSize - 32769, wire::kMaxInputSize}) {
    const std::string input(size, 'a');
    for (const OperatorTable table : {OperatorTable::kHavoc, OperatorTable::kMopt}) {
      for (const Operator& op : operators_of(table, false)) {
        for (int i = 0; i < (size > 2000 ? 2 : 100); ++i) {
          focus = i % 4 == 1 ? std::optional{rng.below(size + 9)} : std::nullopt;
          apply(op, input, i % 2 == 0);
        }
      }
    }
  }
}

TEST_F(Operators, ReachExactlyTheResultsThatTheyShould) {
  EXPECT_THAT(results("flip_bit", "ab"), SizeIs(16));
  EXPECT_THAT(results("interesting8", "a"), SizeIs(9));
  EXPECT_THAT(results("interesting32", "abc"), ElementsAre("none"));
  EXPECT_THAT(results("interesting16", "ab"), IsSupersetOf({"\xe8\x03", "\x03\xe8", "\xff\x80"}));
  EXPECT_THAT(results("add8", "A"), AllOf(SizeIs(35), Each(AllOf(Gt("A"), Le("d")))));
  EXPECT_THAT(results("subtract16", "\0\0"s), AllOf(SizeIs(69), IsSupersetOf({"\xdd\xff", "\xff\xdd"})));
  EXPECT_THAT(results("random_byte", "a"), AllOf(SizeIs(255), Not(Contains("a"))));
  EXPECT_THAT(results("delete_block", "abc"), UnorderedElementsAre("ab", "ac", "bc", "a", "c"));
  EXPECT_THAT(results("overwrite_token", "abc"), UnorderedElementsAre("XYc", "aXY"));
  EXPECT_THAT(results("insert_token", "ab"), UnorderedElementsAre("XYab", "aXYb", "abXY"));
  EXPECT_THAT(results("overwrite_block", "abc"), IsSupersetOf({"bcc", "aab", "cbc"}));
}

TEST_F(Operators, BeyondAflsReachTheResultsThatTheyShould) {
  EXPECT_THAT(results("insert_byte", "ab"), AllOf(Each(SizeIs(3)), IsSupersetOf({"Dab", "aOb", "abN"})));
  EXPECT_THAT(results("delete_byte", "abc"), UnorderedElementsAre("ab", "ac", "bc"));
  EXPECT_THAT(results("append_bytes", "ab"),
              AllOf(Each(StartsWith("ab")), Contains("abD"), Contains(SizeIs(66))));
  EXPECT_THAT(results("swap_blocks", "abcd"),
              UnorderedElementsAre("none", "bacd", "cbad", "dbca", "acbd", "adcb", "abdc", "cdab"));
  EXPECT_THAT(results("repeat_block", "ab"), IsSupersetOf({"aab", "abbbb", "ababab"}));
  EXPECT_THAT(results("overwrite_other", "ab"), IsSupersetOf({"Nb", "aD", "DO", "ON"}));
  EXPECT_THAT(results("align_other", "ab"), UnorderedElementsAre("Db", "aO", "DO"));
  EXPECT_THAT(results("insert_other", "a"), IsSupersetOf({"DONa", "aON"}));
  EXPECT_THAT(results("change_number", "a-50b"),
              AllOf(Each(MatchesRegex("a-?[0-9]+b")), IsSupersetOf({"a-49b", "a-100b", "a50b", "a65535b"})));
  EXPECT_THAT(results("change_number", "ab"), ElementsAre("none"));
  EXPECT_THAT(results("insert_number", "a"), IsSupersetOf({"a0", "-1a"}));
  EXPECT_THAT(results("replace_operand", "abcbc"), UnorderedElementsAre("aKEYbc", "abcKEY"));
  EXPECT_THAT(results("overwrite_operand", "abcd"), UnorderedElementsAre("KEYd", "aKEY"));
  EXPECT_THAT(results("insert_operand", "a"), UnorderedElementsAre("KEYa", "aKEY"));

  tokens.operands().add(1, {Operand{as_bytes("bc\0\0"s)}, Operand{as_bytes("XY\0\0"s)}, true}, rng);
  EXPECT_THAT(results("replace_operand", "bc-cb"), UnorderedElementsAre("XY-cb", "bc-YX"));
  EXPECT_THAT(results("insert_operand", "a"), IsSupersetOf({"aXY"s, "aYX"s, "a\0\0YX"s, "a22872"s}));
}

TEST_F(Operators, KeepToTheirFocus) {
  focus = 2;
  EXPECT_THAT(results("delete_byte", "abcdef"), UnorderedElementsAre("abdef", "abcef"));
  EXPECT_THAT(results("flip_bit", "abcdef"),
              AllOf(SizeIs(16), Each(AllOf(StartsWith("ab"), EndsWith("ef")))));
}

TEST(StackDepths, LeanTowardsWhatFinds) {
  for (const std::uint32_t fruitful : {1U, 16U}) {
    Rng rng{1};
    StackDepths depths;
    int late_draws = 0;
    for (int run = 0; run < 20'000; ++run) {
      if (depths.draw(rng) != fruitful) continue;
      late_draws += run >= 10'000;
      if (rng.below(20) == 0) depths.report_find(fruitful, true);
    }
    // Without learning they would get 3,570 and 300.
    EXPECT_THAT(late_draws, AllOf(Gt(fruitful == 1 ? 8000 : 3000), Lt(9900))) << fruitful;
  }
}

TEST_F(Operators, InsertACopyOrAFill) {
  const std::string input = "abcde";
  for (const bool classic : {false, true}) {
    for (const std::string& result : results("insert_block", input, classic)) {
      const std::size_t length = result.size() - input.size();
      bool explained = false;
      for (std::size_t at = 0; at < input.size() + (classic ? 0 : 1); ++at) {
        const std::string block = result.substr(at, length);
        explained |= std::string{result}.erase(at, length) == input &&
                     (input.find(block) != std::string::npos || block == std::string(length, block[0]));
      }
      EXPECT_TRUE(explained) << result;
    }
  }
}

TEST_F(Operators, NeedTokensToWriteThem) {
  EXPECT_EQ(usable_operators(operators_of(OperatorTable::kHavoc, true), Tokens{}), (1U << 15) - 1);
  EXPECT_EQ(usable_operators(operators_of(OperatorTable::kHavoc, true), tokens), (1U << 17) - 1);
  EXPECT_EQ(usable_operators(operators_of(OperatorTable::kMopt, false), tokens), (1U << 16) - 1);
}

TEST_F(Operators, ClassicStacksAndEarlyBlocksAreAfls) {
  std::set<std::uint32_t> depths;
  std::set<std::uint32_t> blocks;
  const HavocShape early{true, 5, 0};
  for (int i = 0; i < 1000; ++i) {
    depths.insert(HavocShape::classic_depth(rng));
    blocks.insert(early.block_length(5000, rng));
  }
  EXPECT_THAT(depths, ElementsAre(2, 4, 8, 16, 32, 64, 128));
  EXPECT_THAT(blocks, AllOf(SizeIs(32), Each(Le(32))));
}

TEST_F(Operators, SpliceCutsBetweenTheFirstAndLastDifference) {
  std::set<std::string> crosses;
  Bytes cross;
  for (int i = 0; i < 100; ++i) {
    ASSERT_TRUE(splice(as_bytes("=abc="), as_bytes("=ABC=+"), rng, cross));
    crosses.emplace(as_text(cross));
  }
  EXPECT_THAT(crosses, ElementsAre("=ABC=+", "=aBC=+"));
  for (const char* alike : {"abcd", "abcde", "abXd", "XYcd"})
    EXPECT_FALSE(splice(as_bytes("abcd"), as_bytes(alike), rng, cross));
}

TEST(Redundancy, MatchesWhatTheEarlierStagesReallyMake) {
  for (const std::uint16_t before : std::array<std::uint16_t, 3>{0x0000, 0x12f0, 0xff7f}) {
    std::set<std::uint32_t> arithmetic;
    std::set<std::uint32_t> written;
    for (int amount = -35; amount <= 35; ++amount) {
      for (const bool swap : {false, true}) {
        const std::uint16_t word = swap_bytes_if(swap, before);
        arithmetic.insert(swap_bytes_if(swap, static_cast<std::uint16_t>(word + amount)));
        arithmetic.insert(
            swap_bytes_if(swap, static_cast<std::uint16_t>((word & 0xff00) | ((word + amount) & 0xff))));
      }
    }
    for (const std::int32_t interesting : interesting_values(1)) {
      const auto value = static_cast<std::uint32_t>(interesting);
      written.insert({(before & 0xff00U) | (value & 0xff), (before & 0xffU) | (value & 0xff) << 8});
    }
    for (std::uint32_t after = 0; after <= 0xffff; ++after) {
      ASSERT_EQ(made_by_arithmetic(before, after, 2), arithmetic.contains(after)) << before << " " << after;
      ASSERT_EQ(made_by_interesting_value(before, after, 2, false), written.contains(after))
          << before << " " << after;
    }
  }
  for (const std::uint32_t flipped : {0U, 0x20U, 0x180U, 0x3c0U, 0xff00U, 0xffff00U, ~0U})
    EXPECT_TRUE(made_by_flip(5, 5 ^ flipped));
  for (const std::uint32_t other : {0x5U, 0x7U, 0xff0U, 0xffffffU}) EXPECT_FALSE(made_by_flip(5, 5 ^ other));
}

TEST(LearntTokens, AreNewWordsAndTheMostSeenAreKept) {
  Rng rng{1};
  Tokens tokens{{bytes_of("user")}};
  for (const std::string& useless :
       {"ab"s, std::string(32, 'a') + "b", "zzzz"s, "USER"s, "\x7f\xff\xff\xff"s}) {
    tokens.learn(as_bytes(useless), rng);
  }
  EXPECT_THAT(tokens.learnt(), IsEmpty());
  tokens.learn(as_bytes("keyword"), rng);
  tokens.learn(as_bytes("KEYWORD"), rng);
  for (int i = 1000; i < 1600; ++i) tokens.learn(as_bytes(std::to_string(i)), rng);

  StateWriter out;
  tokens.save(out);
  StateReader in{out.bytes()};
  Tokens restored;
  restored.load(in);
  EXPECT_EQ(restored.learnt().size(), 500U);
  ASSERT_EQ(restored.best_learnt().size(), 50U);
  EXPECT_THAT(restored.best_learnt().back(), FieldsAre(bytes_of("keyword"), 1));
}

class Dictionary : public Test {
 protected:
  std::vector<std::string> load(const std::string& argument) {
    std::vector<std::string> tokens;
    for (const Bytes& token : load_dictionary(argument, [&](const std::string& line) { warnings += line; })) {
      tokens.emplace_back(as_text(token));
    }
    return tokens;
  }
  std::vector<std::string> parse(const std::string& text, const std::string& suffix = "") {
    write_text(file, text);
    return load(file + suffix);
  }

  TemporaryDirectory scratch;
  std::string file = scratch.path() / "me@home.dict";
  std::string warnings;
};

TEST_F(Dictionary, ReadsEveryFormOfTheSameTokens) {
  const auto utf16 = [](std::u16string text, bool big_endian) {
    for (char16_t& unit : text) unit = swap_bytes_if(big_endian, static_cast<std::uint16_t>(unit));
    return std::string(reinterpret_cast<const char*>(text.data()), text.size() * 2);
  };
  for (const std::string& text : {
           "# words\n\na=\"if\"\nb=\"\\xc3\\xA9\\xf0\\x9f\\x90\\x95\"\n"s,
           "a=\"if\"\r\n\r\n\"é🐕\""s,
           "\xef\xbb\xbf# \"words\"\r\"if\"\r\"é🐕\"\r"s,
           "\t a \t= \"if\"\t# a \"keyword\"\nany-label.2=\"é🐕\"#dog\n"s,
           utf16(u"\ufeff\"if\"\r\n\"é🐕\"\r\n", false),
           utf16(u"\ufeff\"if\"\n\"é🐕\"", true),
           utf16(u"\"if\"\n\"é🐕\"", false),
       }) {
    EXPECT_THAT(parse(text), ElementsAre("if", "é🐕")) << text;
  }
  EXPECT_THAT(parse("\"a\\\\\"\n\"\\\"#\\x00\"\n\"<a href=\"#top\">\"\n\"\t \""),
              ElementsAre("a\\", "\"#\0"s, "<a href=\"#top\">", "\t "));
}

TEST_F(Dictionary, LoadsLevelsAndFolders) {
  const std::string text = "\"a\"\nb@1=\"b\"\nc@2 = \"c\"\n";
  EXPECT_THAT(parse(text), ElementsAre("a"));
  EXPECT_THAT(parse(text, "@1"), ElementsAre("a", "b"));
  write_text(scratch.path() / "words/1", "raw\n");
  write_text(scratch.path() / "words/2", std::string(129, 'x'));
  write_text(scratch.path() / "words/below/3", "no");
  EXPECT_THAT(load(scratch.path() / "words"), ElementsAre("raw\n"));
  EXPECT_THAT(warnings, HasSubstr("longer than 128"));
}

TEST_F(Dictionary, NamesABadLine) {
  for (const char* bad :
       {"word", "a=\"open", "\"a\\\"", "\"\\n\"", "\"\\x4\"", "\"\\xg0\"", "\"a\" b", "\"\x01\"", "“a”"}) {
    EXPECT_THAT([&] { parse("\"good\"\r\n\r\n"s + bad); }, ThrowsMessage<UserError>(HasSubstr("Line 3 ")))
        << bad;
  }
  EXPECT_THAT(parse("\"a\"\n\"\\n\"\n\"b\""), ElementsAre("a", "b")) << "one bad line among good ones";
  EXPECT_THAT(std::exchange(warnings, {}), AllOf(HasSubstr("Line 2 "), HasSubstr("is not an escape")));
  EXPECT_THAT(parse("\"\"\n\"" + std::string(129, 'x') + "\"\n\"a\""), ElementsAre("a"));
  EXPECT_THAT(warnings, AllOf(HasSubstr("Line 1 "), HasSubstr("Line 2 ")));
  EXPECT_THAT([&] { parse("# nothing"); }, ThrowsMessage<UserError>(HasSubstr("no tokens")));
  EXPECT_THAT([&] { load(file + "-missing"); }, ThrowsMessage<UserError>(HasSubstr("No such file")));
}

std::vector<std::uint32_t> random_edges(Rng& rng) {
  std::vector<std::uint32_t> edges;
  for (std::uint32_t edge = 0; edge < 24; ++edge) {
    if (rng.below(8) < (edge < 12 ? 7U : 1U)) edges.push_back(edge);
  }
  return edges;
}

TEST(Culling, EqualsBruteForce) {
  Rng rng{1};
  const auto rank = [](SeedId seed) { return seed % 3; };
  FavouredSet favoured{rank};
  std::vector<std::vector<std::uint32_t>> edges;
  std::map<std::uint32_t, std::tuple<SeedId, double, int>> champions;
  for (SeedId seed = 0; seed < 100; ++seed) {
    edges.push_back(random_edges(rng));
    const double weight = rng.below(10);
    favoured.compete(seed, edges[seed], weight);
    const std::tuple standing{rank(seed), weight, -static_cast<int>(seed)};
    for (const std::uint32_t edge : edges[seed]) {
      champions[edge] = std::min(champions.try_emplace(edge, standing).first->second, standing);
    }

    std::vector<SeedId> expected;
    std::set<std::uint32_t> covered;
    for (const auto& [edge, best] : champions) {
      if (covered.contains(edge)) continue;
      expected.push_back(static_cast<SeedId>(-std::get<2>(best)));
      covered.insert(edges[expected.back()].begin(), edges[expected.back()].end());
    }
    if (favoured.stale()) favoured.rebuild();
    ASSERT_THAT(favoured.members(), ElementsAreArray(expected));
  }
}

TEST(CrashHistory, EqualsAflsMapOfHitAndMissed) {
  Rng rng{1};
  for (int round = 0; round < 20; ++round) {
    FindingHistory history;
    std::set<std::pair<std::uint32_t, bool>> seen;
    for (int crash = 0; crash < 30; ++crash) {
      const std::vector<std::uint32_t> edges = random_edges(rng);
      std::vector<Hit> trace;
      const std::size_t before = seen.size();
      for (std::uint32_t edge = 0; edge < 24; ++edge) {
        const bool hit = std::ranges::binary_search(edges, edge);
        seen.emplace(edge, hit);
        if (hit) trace.push_back(make_hit(edge, static_cast<std::uint8_t>(1 << rng.below(8))));
      }
      ASSERT_EQ(history.is_new(trace), seen.size() > before);
      history.add(trace);
      StateWriter out;
      history.save(out);
      StateReader in{out.bytes()};
      if (round % 2 == 0) (history = {}).load(in);
    }
  }
}

TEST(AutomaticTimeout, FollowsAflsRule) {
  EXPECT_EQ(automatic_timeout(20us, 50us), 20ms);
  EXPECT_EQ(automatic_timeout(4ms, 5ms), 40ms);
  EXPECT_EQ(automatic_timeout(1ms, 70ms), 80ms);
  EXPECT_EQ(automatic_timeout(11ms, 11ms), 40ms);
  EXPECT_EQ(automatic_timeout(60ms, 60ms), 140ms);
  EXPECT_EQ(automatic_timeout(600ms, 900ms), 1000ms);
}

}  // namespace
}  // namespace beagle::test
