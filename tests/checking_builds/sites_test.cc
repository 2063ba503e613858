// Inside a checking build: a counter for each faulty place under the fuzzer, and every report alone.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "tests/checking_builds/project.h"

namespace beagle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

using Counters = std::set<std::string>;

const Project& built() {
  static const Project project;
  project.must(R"(test -e program || afl-cc "$SOURCE/tests/targets/quiet_faults.c" -o program
    afl-cc --checking-builds program)");
  return project;
}

Finished run_alone(const std::string& build, const std::string& input) {
  return built().shell("printf " + input + " | program.checks/" + build + "/program");
}

/// Fails the test if the run prints more than the program does.
Counters counters_of(const Project& project, const std::string& command,
                     const std::string& printed = "done\n") {
  const Finished run = project.shell("afl-showmap -t 20000 -o map -- " + command);
  EXPECT_EQ(run.status, 0) << run.output();
  EXPECT_THAT(run.output(), AllOf(HasSubstr(printed), Not(HasSubstr("Sanitizer")), Not(HasSubstr("error")),
                                  Not(HasSubstr("Uninit")), Not(HasSubstr("=="))));
  std::istringstream lines{read_text(project / "map")};
  return {std::istream_iterator<std::string>{lines}, {}};
}

Counters counters(const std::string& build, const std::string& input) {
  built().write("input", input);
  return counters_of(built(), "program.checks/" + build + "/program input");
}

/// Each letter is one fault, which has a counter of its own, whatever comes before it and however often.
void expect_one_counter_each(const std::string& build, const std::string& letters) {
  EXPECT_THAT(counters(build, "a"), IsEmpty());
  Counters all;
  for (const char letter : letters) {
    Counters one = counters(build, {letter, letter});
    EXPECT_THAT(one, SizeIs(1)) << letter;
    all.merge(one);
  }
  EXPECT_THAT(all, SizeIs(letters.size()));
  EXPECT_EQ(counters(build, letters), all);
}

/// "quiet_faults.c:N", for the line that ends with this comment.
std::string place(const std::string& comment) {
  const std::string source = read_text(source_path("tests/targets/quiet_faults.c"));
  const std::string before = source.substr(0, source.find("// " + comment + '\n'));
  return "quiet_faults.c:" + std::to_string(std::ranges::count(before, '\n') + 1) + ':';
}

TEST(UnderTheFuzzer, EachBadAccessAndOverflowHasACounter) {
  expect_one_counter_each("address+undefined", "zrmno");
}

TEST(UnderTheFuzzer, EachUninitialisedReadHasACounter) { expect_one_counter_each("memory", "uw"); }

TEST(UnderTheFuzzer, RunsWithFaultsAreRewound) {
  for (const std::string build : {"address+undefined", "memory"}) {
    built().must(
        "rm -rf out; mkdir -p seeds; printf ruwmz >seeds/a; afl-fuzz -i seeds -o out -s 1 -E 2000 -t 5000 -- "
        "program.checks/" +
        build + "/program @@");
    EXPECT_EQ(
        built()
            .shell("grep -E '^(exec_mode|total_crashes|stability) ' out/fuzzer_stats | tr -d ' ' | sort")
            .out,
        "exec_mode:rewind\nstability:100.00%\ntotal_crashes:0\n");
  }
}

TEST(UnderTheFuzzer, AProgramWithItsOwnLoopGetsItsInput) {
  const Project project;
  project.write("main.c", R"(#include "parts.h"
__AFL_FUZZ_INIT();
int main(void) {
  __AFL_INIT();
  while (__AFL_LOOP(100)) sum(__AFL_FUZZ_TESTCASE_LEN > 0 && __AFL_FUZZ_TESTCASE_BUF[0] == 'x');
})");
  project.must("afl-cc main.c sum.c -o program; afl-cc --checking-builds program --sanitizers undefined");
  EXPECT_THAT(counters_of(project, "program.checks/undefined/program <<<x", ""), SizeIs(1));
  EXPECT_THAT(counters_of(project, "program.checks/undefined/program <<<y", ""), IsEmpty());
}

TEST(UnderTheFuzzer, AProgramsOwnCountersAreNoFaults) {
  const Project project;
  project.write("main.c", R"(#include <stdio.h>
#include "parts.h"
__attribute__((used, section("__libfuzzer_extra_counters"))) volatile char own[16];
int main(void) { own[getchar() & 15] = 1; return sum(1) == 0; })");
  project.write("seeds/a", "a");
  project.must("afl-cc main.c sum.c -o program; afl-cc --checking-builds program --sanitizers undefined");
  const auto queue_of = [&](const std::string& program) {
    project.must("rm -rf out; afl-fuzz -i seeds -o out -s 1 -E 2000 -t 5000 -- " + program);
    return std::stoi(project.shell("ls out/queue | wc -l").out);
  };
  EXPECT_GT(queue_of("./program"), 1);
  EXPECT_EQ(queue_of("program.checks/undefined/program"), 1);
}

TEST(UnderTheFuzzer, ARaceHasACounter) {
  const Project project;
  project.write("race.c", R"(#include <pthread.h>
#include <stdio.h>
volatile int shared;
_Atomic int written;
void* write_it(void* none) { shared = 1; __c11_atomic_store(&written, 1, __ATOMIC_RELAXED); return none; }
int main(void) {
  pthread_t other;
  pthread_create(&other, 0, write_it, 0);
  while (!__c11_atomic_load(&written, __ATOMIC_RELAXED)) {}
  shared = 2;
  pthread_join(other, 0);
  puts("done");
})");
  project.must("afl-cc race.c -o race; afl-cc --checking-builds race --sanitizers thread");
  const Counters first = counters_of(project, "race.checks/thread/race");
  EXPECT_THAT(first, SizeIs(1));
  EXPECT_EQ(counters_of(project, "race.checks/thread/race"), first);
  EXPECT_THAT(project.shell("race.checks/thread/race").err, HasSubstr("ThreadSanitizer: data race"));
}

TEST(UnderTheFuzzer, AFaultInALibraryHasTheSameCounterInEveryProcess) {
  const Project project;
  project.must(R"(afl-cc -shared -fPIC over.c sum.c -o libparts.so; afl-cc main.c -L. -lparts -o program
    afl-cc --checking-builds program --sanitizers address,undefined --into one; cp -r one another)");
  const Counters first = counters_of(project, "one/address+undefined/program", "");
  EXPECT_THAT(first, SizeIs(2));
  EXPECT_EQ(counters_of(project, "another/address+undefined/program", ""), first);
}

TEST(Alone, EveryFaultIsReportedOnceAtItsLine) {
  const Finished run = run_alone("address+undefined", "rrmmno");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.out, "done\n");
  for (const char* const comment : {"READ", "FIRST COPY", "SECOND COPY", "OVERFLOW"})
    EXPECT_THAT(run.err, HasSubstr(place(comment)));
  int reports = 0;
  for (std::size_t at = 0; (at = run.err.find("SUMMARY", at)) != std::string::npos; ++at) ++reports;
  EXPECT_EQ(reports, 4);
  EXPECT_THAT(run_alone("memory", "uw").err,
              AllOf(HasSubstr(place("UNINITIALISED")), HasSubstr(place("UNINITIALISED ARGUMENT"))));
}

TEST(Alone, TheStatusSaysWhetherThereWasAReport) {
  EXPECT_EQ(run_alone("address+undefined", "a").status, 0);
  EXPECT_EQ(run_alone("memory", "a").status, 0);
  EXPECT_NE(run_alone("memory", "u").status, 0);
  EXPECT_NE(run_alone("address+undefined", "oe").status, 0);
  const Finished leak = run_alone("address+undefined", "l");
  EXPECT_NE(leak.status, 0);
  EXPECT_THAT(leak.err, HasSubstr("LeakSanitizer"));
  EXPECT_THAT(run_alone("address+undefined", "ol").err, HasSubstr("LeakSanitizer"));
}

TEST(Alone, AHugeAllocationIsReported) {
  const Finished run = run_alone("address+undefined", "z");
  EXPECT_NE(run.status, 0);
  EXPECT_THAT(run.err, AllOf(HasSubstr("allocation-size-too-big"), HasSubstr(place("HUGE"))));
}

}  // namespace
}  // namespace beagle::test
