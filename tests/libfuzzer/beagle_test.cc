// What Beagle adds to libFuzzer's contract: other ways to link, and the same harnesses under afl-fuzz.

#include <csignal>

#include "base/sha1.h"
#include "tests/libfuzzer/harness_folder.h"

namespace beagle::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Sha1, AgreesWithSha1sumAroundEachEndOfABlock) {
  for (const std::size_t size : {0U, 1U, 55U, 56U, 63U, 64U, 119U, 120U, 1000U}) {
    const std::string text(size, static_cast<char>(200 + size));
    EXPECT_EQ(sha1(as_bytes(text)), run({.arguments = {"sha1sum"}, .input = text}).out.substr(0, 40)) << size;
  }
}

TEST(Archive, NeedsNoSanitizerNoCxxLibraryAndNoBeagle) {
  const HarnessFolder folder{Engine::kArchive, ""};
  EXPECT_THAT(folder.out("ldd h"), Not(HasSubstr("c++")));
  EXPECT_THAT(folder.out("cp h alone; env -i PATH=/usr/bin FAULTS=WILD ./alone -seed=1 -runs=20000", 77),
              AllOf(HasSubstr("deadly signal"),
                    ContainsRegex(" in misuse_memory [^\n]*libfuzzer_faults.c:3[0-9]\n")));
}

TEST(Archive, LinksStaticallyAndCoversASharedLibrary) {
  const HarnessFolder folder{Engine::kArchive, ""};
  const std::string start =
      "export FAULTS=BOOM; clang -O1 -fPIC -c -fsanitize=fuzzer-no-link -o h.o "
      "\"$SOURCE\"/tests/targets/libfuzzer_faults.c &&";
  folder.out(start + "clang -static h.o \"$ARCHIVE\" -o static && ./static -seed=1 -runs=20000", 77);
  EXPECT_THAT(folder.out(start + "ld -shared h.o -o libh.so && clang \"$ARCHIVE\" ./libh.so -o shared &&"
                                 "./shared -seed=1 -runs=20000",
                         77),
              HasSubstr("Test unit written"));
}

TEST(Archive, WorksUnderEachSanitizer) {
  EXPECT_THAT(HarnessFolder(Engine::kArchive, "memory").out("FAULTS=RAWW ./h -seed=1 -runs=20000", 1),
              AllOf(HasSubstr("use-of-uninitialized-value"), ContainsRegex("#0 [^\n]* in misuse_memory")));
  EXPECT_THAT(
      HarnessFolder(Engine::kArchive, "thread")
          .out("printf EXI >corpus/a; FAULTS=EXIT TSAN_OPTIONS=symbolize=0 ./h -seed=1 -runs=20000 corpus",
               77),
      HasSubstr("fuzz target exited"));
  EXPECT_THAT(HarnessFolder(Engine::kArchive, "leak")
                  .out("FAULTS=LEAK LSAN_OPTIONS=symbolize=0 ./h -seed=1 -runs=20000", 77),
              HasSubstr("written to ./leak-"));
}

TEST(Archive, KeepsItsCoverageWhenRewound) {
  const HarnessFolder folder{Engine::kArchive, ""};
  const auto map = [&](const std::string& mode) {
    return folder.out(R"(printf a >input; "$BIN"/afl-showmap -q -e -A input -o map --exec )" + mode +
                      " -- ./h; cat map");
  };
  EXPECT_THAT(map("rewind"), AllOf(HasSubstr(":1\n"), testing::Eq(map("fork"))));
}

TEST(Archive, StopsAtUndefinedBehaviourOnlyWhereLibFuzzerDoes) {
  for (const Engine engine : {Engine::kLibFuzzer, Engine::kArchive}) {
    const HarnessFolder folder{engine, "undefined"};
    const std::string line = "printf WRAP >corpus/seed; FAULTS=WRAP ./h -seed=1 -runs=2000 corpus";
    const std::string text = folder.out(line);
    EXPECT_THAT(text, HasSubstr("runtime error: signed integer overflow"));
    EXPECT_EQ(text.find("runtime error"), text.rfind("runtime error"));
    EXPECT_THAT(folder.out("export UBSAN_OPTIONS=halt_on_error=1;" + line, 1),
                HasSubstr("written to ./crash-"));
  }
}

TEST(Archive, IsFoundByCMakeAndPkgConfig) {
  const HarnessFolder folder{Engine::kArchive, ""};
  folder.out(R"sh(set -e; export FAULTS=BOOM; cp "$SOURCE"/tests/targets/libfuzzer_faults.c h.c
    export PKG_CONFIG_PATH=$BIN/../lib/pkgconfig
    eval "clang -c $(pkg-config --cflags beagle-fuzzer) h.c && clang h.o $(pkg-config --libs beagle-fuzzer) -o by-pkg-config"
    printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(p C)' 'find_package(Beagle REQUIRED)' \
      'add_executable(by-cmake h.c)' 'target_link_libraries(by-cmake Beagle::Fuzzer)' >CMakeLists.txt
    CC=clang cmake -DCMAKE_PREFIX_PATH="$BIN/.." . && make
    for program in by-*; do ./$program -seed=1 -runs=20000 || [ $? = 77 ] && rm crash-* || exit; done)sh");
}

TEST(Archive, NamesWhatItIgnoresAndRefusesWhatItCannotRead) {
  const HarnessFolder folder{Engine::kArchive, ""};
  EXPECT_THAT(folder.out("./h -runs=9 -use_value_profile=1 -ignore_crashes=1 -max_len=9999999 $'-\\e[2J'"),
              AllOf(HasSubstr("ignoring '-use_value_profile=1'"), HasSubstr("ignoring -ignore_crashes"),
                    HasSubstr("taking -max_len as 1048576"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(folder.out("./h -runs=ten", 1), HasSubstr("Cannot read '-runs=ten'"));
  EXPECT_THAT(folder.out("./h -runs=9 corpus h", 1), HasSubstr("files and folders cannot be named together"));
  EXPECT_THAT(folder.out("./h -runs=9 -seed_inputs=h,absent", 1), HasSubstr("'absent'"));
}

TEST(Archive, SavesTheInputsThatACrashNeedsBeforeIt) {
  const HarnessFolder folder{Engine::kArchive, ""};
  EXPECT_THAT(folder.out("FAULTS='ARMS FIRE' ./h -seed=1 -runs=100000", 77),
              HasSubstr("only after 1 other input"));
  folder.out("FAULTS='ARMS FIRE' ./h crash-*.sequence/*", 77);
}

TEST(Archive, MinimisesToTheSameFaultAndNoOther) {
  const HarnessFolder folder{Engine::kArchive, ""};
  // Five bytes crash in another function, and six do not.
  EXPECT_EQ(
      folder.out("printf BOOM5 >big; FAULTS=BOOM ./h -minimize_crash=1 big 2>log; cat minimized-from-*"),
      "BOOM0");
}

TEST(Archive, WritesTheProfileOfACoverageBuild) {
  const HarnessFolder folder{Engine::kArchive, ""};
  folder.out(
      R"sh(clang -fprofile-instr-generate "$SOURCE"/tests/targets/libfuzzer_faults.c "$ARCHIVE" -o covered &&
    mkdir none && printf a >corpus/a && LLVM_PROFILE_FILE=%1m.profraw ./covered -merge=1 none corpus &&
    llvm-profdata show --function=LLVMFuzzerTestOneInput *.profraw | grep 'Function count: [1-9]')sh");
}

TEST(AflCcHarness, FuzzesOnlyForAFuzzingFlagAndSaysWhenItDidNot) {
  const HarnessFolder folder{Engine::kAflCc, ""};
  EXPECT_THAT(folder.out("printf a >corpus/a; FAULTS=BOOM ./h corpus"),
              AllOf(HasSubstr("Running corpus/a"), HasSubstr("fuzzing was not performed")));
  EXPECT_THAT(folder.out("FAULTS=BOOM ./h -timeout=9 corpus"), HasSubstr("fuzzing was not performed"));
  EXPECT_THAT(folder.out("FAULTS=BOOM ./h -seed=1 -runs=20000 corpus", 77), HasSubstr("written to ./crash-"));
  folder.out("mkdir corpus/below; mv crash-* corpus/below; FAULTS=BOOM ./h corpus; exit $?", 128 + SIGABRT);
  folder.out("FAULTS=BOOM ./h -runs=0 corpus", 77);
}

TEST(AflCcHarness, GetsTheMathsAndCxxLibraries) {
  const HarnessFolder folder{Engine::kAflCc, ""};
  folder.out(
      R"sh(printf '%s\n' '#include <math.h>' 'extern "C" int LLVMFuzzerTestOneInput(char*, unsigned long n) {' \
    'int* volatile p = new int(pow(n, n)); delete p; return 0; }' >m.cc && "$BIN"/afl-cc -fsanitize=fuzzer m.cc -o m && ./m m.cc)sh");
}

class UnderAflFuzz : public ::testing::TestWithParam<Engine> {
 protected:
  /// Gives the kinds and functions of the bugs, after checking that each one's command shows it.
  static std::string bugs(const HarnessFolder& folder, const std::string& faults,
                          const std::string& options) {
    return folder.out("export FAULTS='" + faults +
                      "'; printf seed >corpus/seed; \"$BIN\"/afl-fuzz -i corpus -o out -s 1 " + options +
                      R"sh( >log || cat log
      for report in out/bugs/*/report.txt; do
        ! (eval "$(grep -m1 'h .*/input' $report)") >/dev/null 2>&1 || echo not shown
        head -n1 $report | cut -d' ' -f3,5
      done 2>/dev/null | sort)sh");
  }
};

TEST_P(UnderAflFuzz, TheEmptyInputAndExitAreFindings) {
  EXPECT_EQ(bugs({GetParam(), ""}, "NONE EXIT", "-E 1500 -- ./h -runs=7"),
            "abort check_promises\nunexpected-exit LLVMFuzzerTestOneInput\n");
}

TEST_P(UnderAflFuzz, TheMutatorHasTheComparedValuesAndTheCrossOverIsCalled) {
  const HarnessFolder folder{GetParam(), "", "libfuzzer_mutators.c"};
  const std::string fuzz =
      "printf seed >corpus/a; AFL_BENCH_UNTIL_CRASH=1 \"$BIN\"/afl-fuzz -i corpus -o out -s 1 -E 20000 "
      "--fresh "
      "--no-triage ./h >log; ls out/crashes";
  EXPECT_THAT(folder.out("export GOAL=MARZIPAN;" + fuzz), ContainsRegex("src:[0-9]+,op:custom"));
  EXPECT_THAT(folder.out("export GOAL=joined;" + fuzz), ContainsRegex("src:[0-9]+\\+[0-9]+,op:custom"));
}

INSTANTIATE_TEST_SUITE_P(, UnderAflFuzz, ::testing::Values(Engine::kArchive, Engine::kAflCc));

TEST(UnderAflFuzzAlone, WhatAHarnessSetsUpInTheSandboxStays) {
  const HarnessFolder folder{Engine::kAflCc, ""};
  const std::string output = folder
                                 .shell(R"(printf a >corpus/a
      FAULTS=HOME "$BIN"/afl-fuzz --sandbox -i corpus -o out -s 1 -E 400 --sanitizers none -- ./h)")
                                 .output();
  if (output.find("cannot confine") != std::string::npos) GTEST_SKIP() << output;
  EXPECT_THAT(output, AllOf(HasSubstr("in persistent mode"), Not(HasSubstr("explode"))));
}

TEST(UnderAflFuzzAlone, ALeakWithoutAnEdgeOfItsOwnIsFound) {
  const HarnessFolder folder{Engine::kAflCc, "address", "slot_leak.c"};
  const std::string fuzz =
      "printf ab >corpus/a; \"$BIN\"/afl-fuzz -i corpus -o out -s 1 -E 400 --fresh --detect-leaks ";
  EXPECT_THAT(folder.out(fuzz + "-- ./h; ls out/queue"),
              AllOf(HasSubstr("memory-leak"), HasSubstr("label:unfreed")));
  EXPECT_THAT(folder.out(fuzz + "--classic -- ./h"), Not(HasSubstr("memory-leak")));
}

TEST(UnderAflFuzzAlone, RunsThatDieKeepTheCountersOfPlainClang) {
  const HarnessFolder folder{Engine::kArchive, "address"};
  for (const std::string fault : {"BOOM", "OVER", "HANG"}) {
    EXPECT_THAT(folder.out("export FAULTS=" + fault +
                           "; printf $FAULTS | \"$BIN\"/afl-showmap -q -t 200 -o - ./h | wc -l"),
                ContainsRegex("^([5-9]|[1-9][0-9])\n"));
  }
}

}  // namespace
}  // namespace beagle::test
