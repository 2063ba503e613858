// What the fuzzer learns from real programs: their comparisons and constants, and other compilers' coverage.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "tests/compiler/workshop.h"
#include "tests/execution/rig.h"

namespace beagle::test {
namespace {

using namespace std::string_literals;
using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;

constexpr const char* kInput = "abcdefghijklmnopqrst";

class Feedback : public Workshop {
 protected:
  static std::string target(const std::string& name) {
    return shell_word(source_path("tests/targets/" + name).string());
  }

  /// Each as "left=right". The sign is ~ for bytes and < for an order, and a ? follows unless right is
  /// constant.
  static std::vector<std::string> logged(Rig& rig, const std::string& input) {
    std::vector<std::string> lines;
    for (const Comparison& each : rig.executor->inspector()->comparisons(as_bytes(input), kAmple)) {
      const char sign = each.kind == Comparison::Kind::kBytes ? '~' : each.ordered ? '<' : '=';
      lines.push_back(std::string{as_text(each.left)} + sign + std::string{as_text(each.right)} +
                      (each.constant ? "" : "?"));
    }
    return lines;
  }

  static std::vector<std::string> tokens(const Rig& rig) {
    std::vector<std::string> texts;
    for (const Bytes& token : rig.executor->program_tokens(TokenUse::kCompared))
      texts.emplace_back(as_text(token));
    return texts;
  }
};

class FeedbackWithFlags : public Feedback, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Builds, FeedbackWithFlags,
                         testing::Values("-O0", "-O2 -ffunction-sections -Wl,--gc-sections -s",
                                         "-O1 -fsanitize=address"));

TEST_P(FeedbackWithFlags, EveryKindOfComparisonIsLogged) {
  shell("afl-c++ " + GetParam() + " " + target("comparisons.cc"));
  Rig rig{{path("a.out")}};
  const std::vector<Hit> before = rig.trace(kInput);
  const std::vector<std::string> lines = logged(rig, kInput);
  EXPECT_THAT(lines, IsSupersetOf({"abcdefgh=12345678"s, "ijkl<$#\"!"s, "mnop=qrst?"s, "efgh=CASE"s,
                                   "efgh=FASE"s, "bcdefg~by\0tes"s, "rst~keyword"s, "abcdef~prefix"s,
                                   "qrst~needle"s, "opqrst~object"s, "qrst~part"s, "abcd=VARA"s,
                                   "cdefghij=RESPORT!"s, "bcde=THRW"s}));
  EXPECT_EQ(logged(rig, kInput), lines);
  EXPECT_THAT(logged(rig, "aTHRWfghijklmnopqrst"), Contains("THRW=THRW")) << "a crash keeps its log";
  EXPECT_EQ(rig.trace(kInput), before);

  const std::vector<std::string> found = tokens(rig);
  EXPECT_THAT(found, IsSupersetOf({"by\0tes"s, "keyword"s, "prefix"s, "object"s, "12345678"s, "CASE"s}));
  EXPECT_LT(std::ranges::find(found, "needle"), std::ranges::find(found, "CASE"));
}

TEST_F(Feedback, HarnessesAndLibrariesLogInEveryMode) {
  write("library.c",
        "int strcmp(const char*, const char*); int is(const char* s) { return !strcmp(s, \"late\"); }");
  write("a.c", R"(
    #include <dlfcn.h>
    #include <string.h>
    int LLVMFuzzerTestOneInput(const char* data, size_t size) {
      int (*is)(const char*) = dlsym(dlopen(LIBRARY, RTLD_NOW), "is");
      return size == 4 && memcmp(data, "abc", 3) != 0 && is("text") ? -1 : 0;
    })");
  shell(
      "afl-cc -shared -fPIC library.c -o library.so -Wl,-z,defs; "
      "afl-cc -O0 -fsanitize=fuzzer \"-DLIBRARY=\\\"$PWD/library.so\\\"\" a.c");
  for (const ExecMode mode : {ExecMode::kPersistent, ExecMode::kRewind, ExecMode::kFork, ExecMode::kSpawn}) {
    Rig rig{{path("a.out")}, mode};
    EXPECT_THAT(logged(rig, "wxyz"), IsSupersetOf({"wxy~abc", "text~late"})) << name_of(mode);
    EXPECT_THAT(tokens(rig), Contains("late"));
  }
}

TEST_F(Feedback, AHotLoopDoesNotCrowdOutWhatFollows) {
  write("a.c", R"(
    volatile unsigned v = 1, w = 0x64636261;
    int main(void) {
      for (int i = 0; i < 1000000; ++i) if ((v = v * 69069 + 1) == 0x7f7f7f7f) return 1;
      if (w >= 0x41414141 && w <= 0x41414150) return 2;
      unsigned x = w;
      return x - 0x42424242 < 3 ? (v = 0) : 0;
    })");
  shell("afl-cc -O1 a.c");
  Rig rig{{path("a.out")}};
  const std::vector<std::string> lines = logged(rig, "");
  EXPECT_LT(lines.size(), 40U);
  EXPECT_THAT(lines, IsSupersetOf({"abcd<BBBB", "abcd<EBBB"})) << "a range gives its bounds";
}

TEST_F(Feedback, FunctionsThatCannotBeCopiedStillCompile) {
  write("a.c", R"(
    volatile int v;
    int strncmp(int only) { return only; }
    void labelled(void) { if (v == 1) v = 2; if (v == 3) __asm__ volatile(".globl once\nonce:"); }
    int main(void) { labelled(); return strncmp(v); })");
  shell("afl-cc -O0 -w -fno-builtin a.c; ./a.out");
}

class OtherCompilers : public Feedback {
 protected:
  /// Each step of part()'s test is new coverage, and an input's map is the same whatever ran before it.
  void expect_steps(ExecMode mode) {
    Rig rig{{path("a.out")}};
    EXPECT_EQ(rig.executor->mode(), mode);
    std::set<std::vector<Hit>> traces;
    for (const char* input : {"xxxx", "Fxxx", "FUxx"}) traces.insert(rig.trace(input));
    EXPECT_EQ(traces.size(), 3U);
    EXPECT_THAT(traces, Contains(rig.trace("xxxx")));
    EXPECT_THAT(traces, Contains(Rig{{path("a.out")}, ExecMode::kSpawn}.trace("FUxx")));
    EXPECT_EQ(rig.endings({"FUZZ", "FUZx"}), "6 ok");
  }

  void SetUp() override {
    write("part.c", R"(
      volatile int v;
      void part(const char* s) {
        if (s[0] == 'F') { v = 1; if (s[1] == 'U') { v = 2; if (*(const short*)(s + 2) == 0x5a5a) __builtin_abort(); } }
      })");
    write("main.c", R"(
      #include <unistd.h>
      void part(const char*);
      int main(void) { char s[4]; if (read(0, s, 4) == 4) part(s); return 0; })");
  }
};

TEST_F(OtherCompilers, GccGivesEdgesAndComparisons) {
  shell(
      "afl-gcc -Wall -Wextra -shared -fPIC part.c -o libpart.so -Wl,-z,defs; "
      "afl-gcc -flto main.c -L. -lpart -Wl,-rpath,$PWD");
  expect_steps(ExecMode::kRewind);
  Rig rig{{path("a.out")}};
  EXPECT_THAT(logged(rig, "FUab"), Contains("ab<ZZ"));
  shell("gcc main.c -L. -lpart -Wl,-rpath,$PWD -o plain; echo Fxxx | ./plain");
}

TEST_F(OtherCompilers, GccKnowsTheMacros) {
  write("loop.c", R"(
    __AFL_FUZZ_INIT();
    void part(const char*);
    int main(void) {
      __AFL_INIT();
      const char* s = (const char*)__AFL_FUZZ_TESTCASE_BUF;
      while (__AFL_LOOP(1000)) if (__AFL_FUZZ_TESTCASE_LEN == 4) part(s);
      return 0;
    })");
  for (const std::string compiler : {"afl-gcc", "afl-g++"}) {
    shell(compiler + " -Wall -Wextra loop.c part.c");
    expect_steps(ExecMode::kPersistent);
  }
}

TEST_F(OtherCompilers, GuardsCountInObjectsAndLibraries) {
  const std::string clang =
      "AFL_NOOPT=1 afl-clang -fPIC -fsanitize-coverage=trace-pc-guard,indirect-calls -c ";
  shell(clang + "part.c main.c; afl-clang -fsanitize=address main.o part.o");
  expect_steps(ExecMode::kRewind);
  shell(
      "afl-clang -shared part.o -o libpart.so; afl-clang main.c -L. -lpart -Wl,-rpath,$PWD; ./a.out <part.c");
  expect_steps(ExecMode::kRewind);
}

class Lists : public Workshop {
 protected:
  /// The names of the functions that get counters.
  std::string instrumented(const std::string& variables) {
    write("inner.h", "int in_header() { return v; }");
    write("a.cc", R"(volatile int v;
      #include "inner.h"
      namespace space { static int parse(int n) { return v + n; } }
      __attribute__((no_sanitize("coverage"))) int exempt() { return v; }
      int main() { return space::parse(v) + exempt(); })");
    return shell(variables +
                 " afl-c++ -O2 -S a.cc -o - | grep -o 'function [0-9]* [A-Za-z0-9_]*' | "
                 "grep -Eo 'in_header|parse|exempt|main' | sort | xargs");
  }
};

TEST_F(Lists, ChooseFilesAndFunctions) {
  EXPECT_EQ(instrumented(""), "in_header main\n");
  const std::pair<std::string, std::string> allowed[] = {
      {"\xef\xbb\xbf# A comment\r\n\r\n  fun: space::parse  # another\r\n", "parse\n"},
      {"./inner.h", "in_header\n"},
      {"src:*.cc", "main\n"},
      {"nner.h\nFunction: _Z*parse*", "parse\n"}};
  for (const auto& [list, expected] : allowed) {
    write("list", list);
    EXPECT_EQ(instrumented("AFL_LLVM_ALLOWLIST=list"), expected) << list;
  }
  write("list", "a.cc");
  write("deny", "fun:main");
  EXPECT_EQ(instrumented("AFL_LLVM_DENYLIST=deny"), "in_header parse\n");
  EXPECT_EQ(instrumented("AFL_LLVM_ALLOWLIST=list AFL_LLVM_DENYLIST=deny"), "parse\n");
}

TEST_F(Lists, MistakesAreExplained) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"a.c\nfunc: main", "line 2 of 'list'"}, {"fun:", "Nothing follows"}, {"# nothing", "is empty"}};
  for (const auto& [list, message] : mistakes) {
    write("list", list);
    EXPECT_THAT(attempt("AFL_LLVM_ALLOWLIST=list afl-cc -c a.c").err, HasSubstr(message));
  }
  EXPECT_THAT(attempt("AFL_LLVM_DENYLIST=missing afl-cc -c a.c").err, HasSubstr("'missing'"));
}

}  // namespace
}  // namespace beagle::test
