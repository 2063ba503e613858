#include <gtest/gtest.h>

#include <algorithm>

#include "base/json.h"
#include "base/rng.h"
#include "engine/bugs/crash_sieve.h"
#include "engine/bugs/evidence.h"
#include "engine/bugs/minimise.h"
#include "engine/source_coverage/source_coverage.h"

namespace beagle {
namespace {

TEST(Json, KeepsAnyTextAndRefusesWhatIsCutShort) {
  const std::string text = std::string{"\"\\/\n\x1b\x7f é 😀"} + '\0';
  const std::string dumped = Json::object({{"a", Json::array({text, 7, true, {}})}}).dump();
  EXPECT_EQ(Json::parse(dumped).value_or(Json{})["a"].items().at(0).text(), text);
  for (std::size_t size = 0; size + 1 < dumped.size(); ++size)
    EXPECT_FALSE(Json::parse(dumped.substr(0, size)));
  EXPECT_EQ(Json{"\xff"}.dump(), "\"\\\\xff\"\n");
  EXPECT_EQ(Json::parse(R"("\u00e9\u20ac\ud83d\ude00")").value_or(Json{}).text(), "é€😀");
  EXPECT_FALSE(Json::parse(std::string(100'000, '[')));
}

TEST(Minimise, KeepsOnlyWhatMatters) {
  const std::string input = std::string(3000, 'a') + "KxyE" + std::string(777, 'b');
  const auto keeps = [](ByteView bytes) {
    const std::string_view text = as_text(bytes);
    return text.find('K') != std::string_view::npos && text.find('E') == text.find('K') + 3;
  };
  EXPECT_EQ(as_text(minimise(as_bytes(input), keeps, [] { return true; })), "K00E");
  EXPECT_EQ(as_text(minimise(as_bytes(input), keeps, [] { return false; })), input);
}

TEST(Fault, NamesLoseTheirTypes) {
  EXPECT_EQ(short_name("void ns::(anonymous namespace)::parse<std::pair<int, int> >(char const*) const"),
            "ns::parse");
  EXPECT_EQ(short_name("Box<int>::operator<(Box<int> const&)"), "Box::operator<");
  EXPECT_EQ(short_name("Box::operator()(int)"), "Box::operator()");
}

TEST(Fault, ASanitizersReportGivesKindEffectAndTheFirstStack) {
  const Fault fault =
      sanitizer_fault(
          "hello\n==1==ERROR: AddressSanitizer: SEGV on unknown address 0x000000400010\n"
          "==1==The signal is caused by a WRITE memory access.\n"
          "    #0 0x1  (/a (b)/c++0x+0x2f) (BuildId: 12)\n\nallocated here:\n    #0 0x2  (/d+0x3)\n"
          "SUMMARY: AddressSanitizer: SEGV (/a+0x2f)\n")
          .value_or(Fault{});
  EXPECT_EQ(kind_text(fault), "wild-access (write)");
  EXPECT_EQ(fault.output, "hello");
  ASSERT_EQ(fault.stack.size(), 1U);
  EXPECT_EQ(fault.stack[0].module, "/a (b)/c++0x");
  EXPECT_EQ(fault.stack[0].address, 0x2fU);
  EXPECT_FALSE(sanitizer_fault("SUMMARY: all is well\n"));
}

TEST(CrashSieve, PassesOnlyWhatNoBugExplains) {
  CrashSieve sieve;
  const auto passes = [&](std::vector<Hit> edges, std::uint8_t signal) {
    for (Hit& edge : edges) edge = make_hit(edge, 1);
    sieve.offer({}, {.signal = signal, .trace = edges});
    if (sieve.empty()) return false;
    sieve.settle("one");
    return true;
  };
  EXPECT_TRUE(passes({1, 2, 5}, 11));
  EXPECT_TRUE(passes({1, 3, 5}, 11));
  EXPECT_FALSE(passes({1, 4, 5}, 11));
  EXPECT_TRUE(passes({1, 4, 5}, 8));
  EXPECT_TRUE(passes({1, 4}, 11));
}

// main() decides in a block without a counter, joins in another, and never calls deep().
constexpr std::string_view kUnit =
    "unit 1 9 4\nfile /a.c\nscope 0 1 main\nscope 0 10 deep\n"
    "function 0 main\nblock 1\nlines 0 2\nnext 1\nblock 0\nlines 0 3\nbranch 0 3\nnext 2 3\n"
    "block 2\nlines 0 4\nnext 4\nblock 3\nlines 0 5\ncalls deep\nnext 4\nblock 0\nlines 0 6\n"
    "function 1 deep\nblock 4\nlines 1 11 1 12\n";
const std::vector<std::uint32_t> kInputsByEdge{0, 3, 3, 0, 0};

SourceCoverage coverage_of(std::string_view unit) {
  SourceMap map;
  map.add(unit, {{{9, 1}}, {}});
  return SourceCoverage::of(map, kInputsByEdge);
}

TEST(SourceCoverage, InfersBlocksWithoutCountersAndFollowsCallsBehindAGuard) {
  const SourceCoverage coverage = coverage_of(kUnit);
  EXPECT_EQ(coverage.lcov(),
            "TN:\nSF:/a.c\nFN:10,deep\nFNDA:0,deep\nFN:1,main\nFNDA:3,main\nFNF:2\nFNH:1\n"
            "BRDA:3,0,0,3\nBRDA:3,0,1,0\nBRF:2\nBRH:1\n"
            "DA:1,3\nDA:2,3\nDA:3,3\nDA:4,3\nDA:5,0\nDA:6,3\nDA:10,0\nDA:11,0\nDA:12,0\nLF:9\nLH:5\nend_of_"
            "record\n");
  ASSERT_EQ(coverage.guards.size(), 1U);
  EXPECT_EQ(coverage.guards[0].line, 3U);
  EXPECT_EQ(coverage.guards[0].lines_behind, 3U);
}

TEST(SourceCoverage, ADamagedSectionIsSafeToRead) {
  Rng rng{1};
  for (int round = 0; round < 2000; ++round) {
    std::string unit{kUnit};
    for (int i = 0; i < 3; ++i) unit[rng.next() % unit.size()] = "0129 \n"[rng.next() % 6];
    const Tally lines = coverage_of(unit).line_tally();
    EXPECT_LE(lines.total, 12U) << unit;
  }
}

}  // namespace
}  // namespace beagle
