// What instrumented code counts, seen through a stand-in for the runtime.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "tests/compiler/workshop.h"

namespace beagle::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

struct Counts {
  int result = 0;
  int ticks = 0;
  std::vector<int> counters;
};

class Pass : public Workshop {
 protected:
  /// Builds `source`, which defines subject(), and runs it once for each word of `inputs`.
  std::vector<Counts> measure(const std::string& flags, const std::string& source,
                              const std::string& inputs) {
    shell("afl-cc " + flags + " -c - -o subject.o", source);
    return measure_object(inputs);
  }

  std::vector<Counts> measure_object(const std::string& inputs) {
    static const std::string probe = build_target("counter_probe.c", {"-c"}, {{"AFL_NOOPT", "1"}});
    std::istringstream lines{
        shell("AFL_NOOPT=1 afl-c++ subject.o " + shell_word(probe) + "; ./a.out " + inputs)};
    std::vector<Counts> runs;
    for (std::string line; std::getline(lines, line);) {
      std::istringstream numbers{line};
      Counts& run = runs.emplace_back();
      numbers >> run.result >> run.ticks;
      for (int count = 0; numbers >> count;) run.counters.push_back(count);
    }
    return runs;
  }

  /// Expects each run to reach an edge that none before it did.
  static void expect_progress(const std::vector<Counts>& runs, std::size_t count) {
    ASSERT_EQ(runs.size(), count);
    std::set<std::size_t> seen;
    for (std::size_t run = 0; run < count; ++run) {
      const std::size_t before = seen.size();
      for (std::size_t edge = 0; edge < runs[run].counters.size(); ++edge) {
        if (runs[run].counters[edge] != 0) seen.insert(edge);
      }
      EXPECT_GT(seen.size(), before) << "run " << run;
    }
  }
};

class PassAtLevel : public Pass, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Levels, PassAtLevel, testing::Values("-O0", "-O2"));

TEST_P(PassAtLevel, SkippingABlockIsAnEdgeOfItsOwn) {
  const char* source = "volatile int v; int subject(const char* s) { if (*s == 'y') v = 1; return v; }";
  expect_progress(measure(GetParam() + " -xc", source, "y n"), 2);
}

TEST_P(PassAtLevel, EachStepOfAConjunctionShows) {
  const char* source = R"(
    int subject(const char* s) {
      char b[4];
      __builtin_memcpy(b, s, 4);
      return b[0] == 'F' && b[1] == 'U' && b[2] == 'Z' && b[3] == 'Z' ? __builtin_printf("%.0s", s) : 1;
    })";
  expect_progress(measure(GetParam() + " -xc", source, "xxxx Fxxx FUxx FUZx FUZZ"), 5);
}

TEST_P(PassAtLevel, CountersStickAt255AndTicksGoOn) {
  // The first loop has no call, so it counts in a register; the second counts in memory.
  for (const std::string body : {"v = i", "v = getpid()"}) {
    const std::string source =
        "int atoi(const char*), getpid(void); volatile int v;"
        "int subject(const char* s) { for (int i = 0, n = atoi(s); i < n; ++i) " +
        body + "; return 0; }";
    const auto runs = measure(GetParam() + " -fno-unroll-loops -xc", source, "100 256 257 1000");
    ASSERT_EQ(runs.size(), 4U);
    EXPECT_THAT(runs[0].counters, Contains(testing::AnyOf(99, 100))) << body;
    for (std::size_t run = 1; run < runs.size(); ++run)
      EXPECT_THAT(runs[run].counters, Contains(255)) << body;
    EXPECT_EQ(runs[3].ticks - runs[0].ticks, 900) << body;
  }
}

TEST_P(PassAtLevel, TicksAddUpOverNestedLoopsAndEarlyExits) {
  const char* source = R"(
    volatile int rows = 10, columns = 20, stop;
    int subject(const char* s) {
      int done = 0;
      stop = *s == 'a' ? 45 : 145;
      for (int row = 0; row < rows; ++row)
        for (int column = 0; column < columns; ++column)
          if (++done == stop) return done;
      return -1;
    })";
  const auto runs = measure(GetParam() + " -fno-unroll-loops -xc", source, "a b a");
  ASSERT_EQ(runs.size(), 3U);
  EXPECT_EQ(runs[1].result, 145);
  // Five more rows of 20; an unoptimised inner loop also runs its header once to leave.
  EXPECT_EQ(runs[1].ticks - runs[0].ticks, GetParam() == "-O0" ? 110 : 105);
  EXPECT_EQ(runs[2].ticks, runs[0].ticks);
}

TEST_P(PassAtLevel, SwitchesComputedGotosAndHandlersShow) {
  const char* source = R"(
    volatile int v;
    struct Guard { ~Guard() { v = 9; } };
    extern "C" int atoi(const char*);
    [[gnu::noinline]] void risk(int n) { if (n == 5) throw n; }
    extern "C" int subject(const char* s) {
      static void* const labels[] = {&&even, &&odd};
      const int n = atoi(s);
      switch (n) { case 1: v = 1; return 1; case 2: v = 2; v = 3; return 2; }
      goto *labels[n & 1];
      even: v = 4; return 4;
      odd: try { Guard guard; risk(n); } catch (int) { return 5; }
      return 3;
    })";
  const auto runs = measure(GetParam() + " -xc++", source, "1 2 3 4 5");
  expect_progress(runs, 5);
  for (std::size_t run = 0; run < runs.size(); ++run) EXPECT_EQ(runs[run].result, static_cast<int>(run) + 1);
}

TEST_P(PassAtLevel, EveryPersistentIterationCountsAlike) {
  const char* source =
      "volatile int v; int subject(const char* s) { while (__AFL_LOOP(3)) if (v) v = *s; return 0; }";
  const auto runs = measure(GetParam() + " -xc", source, "x");
  ASSERT_EQ(runs.size(), 4U);
  EXPECT_THAT(runs[0].counters, Contains(1));
  EXPECT_EQ(runs[1].counters, runs[0].counters);
  EXPECT_EQ(runs[2].counters, runs[0].counters);
}

TEST_F(Pass, ImpliedBlocksGetNoCounter) {
  // Seven blocks: the entry, the inner test, three outcomes and two joins.
  const char* source =
      "volatile int v; int subject(const char* s) { if (s[0]) { if (s[1]) v = 1; else v = 2; } else v = 3; "
      "return 0; }";
  EXPECT_EQ(measure("-O0 -xc", source, "a").at(0).counters.size(), 4U);
}

TEST_F(Pass, RegistersBeforeTheProgramsConstructors) {
  const char* source = R"(
    volatile int v;
    __attribute__((constructor(101))) static void early(void) { for (int i = 0; i < 77; ++i) v = i; }
    int subject(const char* s) { return *s; })";
  EXPECT_THAT(measure("-O0 -xc", source, "a").at(0).counters, Contains(77));
}

TEST_F(Pass, BitcodeIsInstrumentedOnce) {
  write("a.c", "volatile int v; int subject(const char* s) { if (*s) v = 1; return 0; }");
  shell("afl-cc -O0 -c a.c -o subject.o");
  const auto direct = measure_object("a");
  shell("afl-cc -O0 -c -emit-llvm a.c; afl-cc -O0 -c a.bc -o subject.o");
  EXPECT_EQ(measure_object("a").at(0).counters, direct.at(0).counters);
}

TEST_F(Pass, LeavesNakedFunctionsAndResolversAlone) {
  write("a.c", R"(
    __attribute__((naked)) void bare(void) { __asm__("ret"); }
    void* choose(void) { return bare; }
    void chosen(void) __attribute__((ifunc("choose")));)");
  EXPECT_THAT(shell("afl-cc -S a.c -o -"), Not(HasSubstr("__beagle")));
}

TEST_F(Pass, SanitizersDoNotCheckTheCounters) {
  write("a.c", "int g(void); void f(void) { while (g()) {} }");
  const std::string compile = "afl-cc -g0 -S a.c -o - -fsanitize=";
  EXPECT_THAT(shell(compile + "address"),
              Not(testing::ContainsRegex("__asan_report|__asan_register_globals|__asan_global_")));
  EXPECT_THAT(shell(compile + "thread"), Not(HasSubstr("__tsan_write")));
}

TEST_F(Pass, OutputIsReproducible) {
  shell("afl-cc -c " + shell_word(source_path("tests/targets/counter_probe.c").string()) + " -o 1.o");
  shell("afl-cc -c " + shell_word(source_path("tests/targets/counter_probe.c").string()) +
        " -o 2.o; cmp 1.o 2.o");
}

}  // namespace
}  // namespace beagle::test
