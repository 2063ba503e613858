// From one run to what went wrong in it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "base/files.h"
#include "base/rng.h"
#include "engine/bugs/evidence.h"
#include "engine/bugs/replay_command.h"
#include "tests/sanitizers/builds.h"

namespace beagle::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// One examiner takes each byte of `choices` in turn.
std::vector<std::string> verdicts(const TargetOptions& target, std::string_view choices) {
  Examiner examiner{target, {}};
  std::vector<std::string> all;
  for (const char& choice : choices)
    all.push_back(verdict(examiner.examine(as_bytes(std::string_view{&choice, 1}), 20s)));
  return all;
}

TEST(Replay, ABadCallIsPlacedAtItsCallerAndABadFreeIsNamed) {
  for (const std::string& program : {clang_build(""), clang_build("address"), clang_build("memory"),
                                     clang_build("thread"), gcc_build("address")}) {
    EXPECT_THAT(verdicts({{program, "@@"}}, "JKCN"),
                testing::ElementsAre("wild-jump in call", "wild-jump in call", "null-dereference in call",
                                     "null-dereference in store"))
        << program;
  }
  for (const std::string& program : {clang_build(""), clang_build("address"), gcc_build("address")})
    EXPECT_EQ(verdict(examine({{program, "@@"}}, "F")), "bad-free in release") << program;
}

TEST(Replay, AStaticProgramWalksItsOwnStack) {
  EXPECT_THAT(verdicts({{clang_build("", {"-static"}), "@@"}}, "NA"),
              testing::ElementsAre("segmentation-fault in store", "abort in choose"));
}

TEST(Replay, NoHabitHidesAReport) {
  for (const char* habit :
       {"exits", "stalls", "blocks", "silent", "closes", "confined", "floods", "pretends"}) {
    EXPECT_EQ(verdict(examine({{clang_build("address"), "@@", habit}}, "O")),
              "heap-buffer-overflow in overflow")
        << habit;
  }
  EXPECT_EQ(verdict(examine({{clang_build("address"), "@@", "jumps"}}, "N")), "null-dereference in store");
  EXPECT_EQ(verdict(examine({{gcc_build("address,undefined"), "@@", "silent"}}, "I")),
            "signed-integer-overflow in add");
  EXPECT_EQ(verdict(examine({{"sh", "-c", R"("$0" "$1" 2>&-; true)", clang_build("address"), "@@"}}, "O")),
            "heap-buffer-overflow in overflow");
  EXPECT_EQ(verdict(examine({{"sh", "-c", R"("$0" "$1"; exit $?)", clang_build(""), "@@"}}, "N")),
            "null-dereference in store");
}

TEST(Replay, TextThatLooksLikeAReportIsOnlyText) {
  for (const std::string& program : {clang_build(""), clang_build("address")}) {
    EXPECT_THAT(verdicts({{program, "@@", "pretends"}}, "aAN"),
                testing::ElementsAre("clean", "abort in choose", "null-dereference in store"));
  }
}

TEST(Replay, AFloodCannotMakeAHangOfACrash) {
  // No machine keeps 40 GB within the limit, though any drops them.
  const TargetOptions target{{"perl", "-e", "$x = 'x' x 4e6; syswrite STDERR, $x for 1..1e4; kill ABRT, $$"}};
  const Examination seen = Examiner{target, {}}.examine({}, 500ms);
  EXPECT_EQ(seen.fault.value_or(Fault{}).kind, "abort");
}

TEST(Replay, AReportThatBreaksOffStillCounts) {
  for (const std::string& program : {clang_build("address"), gcc_build("address")})
    EXPECT_EQ(verdict(examine({{program, "@@"}}, "X")), "null-dereference in derail");
  const auto kind = [](const char* text) { return sanitizer_fault(text).value_or(Fault{"none"}).kind; };
  EXPECT_EQ(
      kind("==1==ERROR: AddressSanitizer: SEGV on unknown address 0x414141 (pc 0x414141 bp 0x1)\nnested bug"),
      "wild-jump");
  EXPECT_EQ(kind("==1==ERROR: AddressSanitizer: attempting double-free on 0x60 in thread T0:\n"),
            "double-free");
  EXPECT_EQ(kind("==1==ERROR: AddressSanitizer: out of memory: failed to allocate 0x1 bytes\n"), "none");
}

TEST(NotChecked, NamesTheRealCause) {
  const TemporaryDirectory folder;
  const Finished made = run({{"sh", "-ec", R"(
      echo 'int f(void) { return 0; }' | cc -x c -shared - -o libf.so
      echo 'int f(void); int main(void) { return f(); }' > main.c
      cc main.c -L. -lf -o no_library
      mkdir lib; cc main.c -L. -lf -Wl,-rpath,"$PWD/lib" -o no_symbol
      echo 'int g;' | cc -x c -shared - -o lib/libf.so
      echo '#!/no/such/shell' > script; chmod +x script)"},
                             folder.path()});
  ASSERT_EQ(made.status, 0) << made.output();
  for (const char* input : {"a", ""}) {
    EXPECT_THAT(verdict(examine({{folder.path() / "no_library"}}, input)), HasSubstr("libf.so: cannot open"));
    EXPECT_THAT(verdict(examine({{folder.path() / "no_symbol"}}, input)), HasSubstr("undefined symbol: f"));
    EXPECT_THAT(verdict(examine({{folder.path() / "script"}}, input)), HasSubstr("interpreter"));
  }
  const auto with = [](const std::string& options) {
    return verdict(examine(
        {.command = {clang_build("address"), "@@"}, .environment = {"ASAN_OPTIONS=" + options}}, "O"));
  };
  EXPECT_THAT(with("suppressions=/no/such/file"), HasSubstr("failed to read suppressions file"));
  EXPECT_THAT(with("detect_leaks=perhaps"), HasSubstr("perhaps"));
  EXPECT_THAT(verdict(examine({.command = {clang_build("address"), "@@"}, .memory_limit = 1U << 30}, "O")),
              HasSubstr("The sanitizer in"));
  EXPECT_THAT(verdict(examine({{"sh", "-c", "echo no licence >&2; exit 3"}}, "a")),
              AllOf(HasSubstr("status 3 without reading"), HasSubstr("no licence")));
  EXPECT_THAT(verdict(examine({{"true", "@@"}}, "a")), HasSubstr("without opening"));
  EXPECT_THAT(verdict(examine({{"sh", "-c", "cat; kill -9 $PPID"}}, "a")), HasSubstr("died"));
}

TEST(NotChecked, IsNotSaidOfAProgramThatTookItsInput) {
  EXPECT_EQ(verdict(examine({{"sh", "-c", "cat; exit 127"}}, "a")), "clean");
  EXPECT_EQ(verdict(examine({{"cat", "/dev/stdin"}}, "a")), "clean");
  EXPECT_EQ(verdict(examine({{"sh", "-c", R"(: < "$0")", "@@"}}, "a")), "clean");
  EXPECT_EQ(verdict(examine({{"test", "-s", "@@"}}, "")), "clean");
  const Examination early = examine({{"sh", "-c", "kill -ABRT $$"}}, "a");
  EXPECT_TRUE(early.fault && early.before_input);
}

TEST(Harness, IsReplayedWhateverItsCommandLine) {
  const TemporaryDirectory folder;
  write_text(folder.path() / "input", "N");
  std::vector<std::string> programs{clang_build("address", {"-DHARNESS", "-fsanitize=fuzzer"})};
  const std::string peer = "/usr/bin/afl-clang-fast";
  if (fs::exists(peer)) programs.push_back(other_build(peer, {"-DHARNESS", "-fsanitize=fuzzer"}));
  for (const std::string& program : programs) {
    for (const TargetOptions& target :
         {TargetOptions{{program}}, {{program, "2147483647"}}, {{program, "-1000"}}, {{program, "-"}}}) {
      EXPECT_EQ(verdict(examine(target, "N")), "null-dereference in store")
          << program << " " << target.command.back();
      const std::string line = replay_command(target, "input");
      const Finished pasted =
          run({{"sh", "-c", line}, folder.path(), {{"ASAN_OPTIONS", "symbolize=0:abort_on_error=1"}}});
      EXPECT_GT(pasted.status, 128) << line;
    }
  }
  if (programs.size() == 1) GTEST_SKIP() << "AFL++ is not installed, so only our own driver was tried";
}

TEST(Command, ShowsTheFaultInACleanShell) {
  const TemporaryDirectory folder;
  write_text(folder.path() / "rules", "leak:forget\n");
  const auto pasted = [&](const TargetOptions& target, const std::string& input, bool leaks = false) {
    write_text(folder.path() / "input", input);
    const std::string line =
        replay_command(target, "input", examine(target, input, leaks).fault.value_or(Fault{}));
    const Finished finished = run({{"env", "-i", "sh", "-c", line}, folder.path()});
    EXPECT_NE(finished.status, 0) << line;
    return line + "\n" + finished.output();
  };
  const std::string address = clang_build("address");
  EXPECT_THAT(
      pasted({.command = {address, "@@"}, .environment = {"ASAN_OPTIONS=log_path=x:exitcode=0"}}, "O"),
      AllOf(HasSubstr("heap-buffer-overflow"), Not(HasSubstr("_OPTIONS"))));
  EXPECT_THAT(pasted({{address, "@@", "exits"}}, "N"), HasSubstr("SEGV on unknown address"));
  EXPECT_THAT(pasted({{address, "@@", "silent"}}, "O"), HasSubstr("heap-buffer-overflow"));
  EXPECT_THAT(pasted({{clang_build("undefined"), "@@"}}, "I"), HasSubstr("signed integer overflow"));
  const std::string rules = "LSAN_OPTIONS=detect_leaks=0:suppressions=" + (folder.path() / "rules").native();
  EXPECT_THAT(pasted({.command = {address, "@@"}, .environment = {rules}}, "M", true),
              AllOf(HasSubstr("in mislay"), HasSubstr("suppressions=")));
}

class Grouping : public testing::TestWithParam<const char*> {
 protected:
  /// How many bugs the first `ways` inputs for `place` are.
  std::size_t bugs(char place, int ways = 2) {
    std::vector<Fault> found;
    for (int way = 0; way < ways; ++way) {
      const Fault fault = fault_of({place, static_cast<char>('0' + way)});
      EXPECT_NE(fault.kind, "") << place;
      if (std::ranges::none_of(found, [&](const Fault& known) { return same_bug(known, fault); }))
        found.push_back(fault);
    }
    return found.size();
  }

  Fault fault_of(const std::string& input) {
    return examiner_.examine(as_bytes(input), 20s).fault.value_or(Fault{});
  }

  Examiner examiner_{{{build_target("shared_failures.cc", {GetParam()})}}, {}};
};

TEST_P(Grouping, CallersOfAHelperAreSeparateAndThoseOfAnOrdinaryFunctionAreNot) {
  for (const char place : std::string{"cgrihn"}) {
    EXPECT_EQ(bugs(place), 2U) << place;
    EXPECT_EQ(short_name(fault_of({place, '0'}).site.function), "parse_head") << place;
  }
  std::set<std::string> signatures;
  for (const char place : std::string{"xyz"}) {
    EXPECT_EQ(bugs(place), 1U) << place;
    signatures.insert(fault_of({place, '0'}).signature);
  }
  EXPECT_EQ(signatures.size(), 3U);
  EXPECT_THAT(*signatures.begin(), testing::MatchesRegex("abort in measure at shared_failures.cc:[0-9]+"));
}

TEST_P(Grouping, ABugThatWasStoredUnderItsHelperIsStillRecognised) {
  const Fault now = fault_of("c0");
  Fault stored = now;
  for (Frame& frame : stored.stack) frame.helper = false;
  place_fault(stored);
  stored.source = "std::abort();";
  EXPECT_EQ(short_name(stored.site.function), "complain");
  EXPECT_TRUE(same_bug_moved(stored, now));
  EXPECT_FALSE(same_bug_moved(stored, fault_of("y0")));
}

TEST_P(Grouping, OneBadPointerInAdjacentLinesIsOneBug) {
  EXPECT_EQ(bugs('w', 3), 1U);
  EXPECT_EQ(bugs('v'), 2U);
  EXPECT_EQ(bugs('u'), 2U);
}

INSTANTIATE_TEST_SUITE_P(, Grouping, testing::Values("-O0", "-O1"));

TEST(SourceShape, ADamagedSourceIsSafeToRead) {
  const std::string source = read_text(source_path("tests/targets/shared_failures.cc"));
  const auto line_of = [&](const char* text) {
    return static_cast<std::uint32_t>(
        lines_of(std::string_view{source}.substr(0, source.find(text) + 1)).size());
  };
  const std::uint32_t line = line_of("void reject");
  EXPECT_EQ(SourceShape{source}.duty_of("reject", line, line + 4, ""), Duty::kFails);
  Rng rng{1};
  for (int round = 0; round < 300; ++round) {
    std::string damaged = source.substr(0, source.size() / 2 + rng.next() % (source.size() / 2));
    for (int i = 0; i < 60; ++i) damaged[rng.next() % damaged.size()] = "{}();:/*'\\ "[rng.next() % 11];
    const SourceShape shape{damaged};
    for (std::uint32_t first = 0; first < 70; ++first) {
      for (const char* name : {"reject", "insist", "complain"})
        static_cast<void>(shape.duty_of(name, first, first + 1, ""));
      EXPECT_LE(shape.start_of_run(first), first);
    }
  }
}

TEST(GroupingWithoutSource, GoesByTheMachineCode) {
  Examiner examiner{{{build_target("shared_failures.cc", {"-O0", "-g0"})}}, {}};
  const auto site = [&](const char* input) {
    return short_name(
        examiner.examine(as_bytes(std::string_view{input}), 20s).fault.value_or(Fault{}).site.function);
  };
  EXPECT_EQ(site("c0"), "parse_head");
  EXPECT_EQ(site("r1"), "parse_body");
  EXPECT_EQ(site("y0"), "measure");
}

}  // namespace
}  // namespace beagle::test
