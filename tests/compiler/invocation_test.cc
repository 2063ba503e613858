// What the wrapper makes of a command line, without running a compiler.

#include "llvm_mode/wrapper/invocation.h"

#include "base/error.h"
#include "base/rng.h"
#include "llvm_mode/wrapper/command_line.h"
#include "llvm_mode/wrapper/response_files.h"
#include "tests/compiler/workshop.h"

namespace beagle::wrapper {
namespace {

using test::words;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Invocation classified(const std::string& line) { return classify(words(line)); }

Arguments planned(const std::string& line, const Settings& settings = {}) {
  return compiler_arguments({}, classified(line), settings, "/support");
}

void expect_product(Product product, std::initializer_list<const char*> lines) {
  for (const char* line : lines) EXPECT_EQ(classified(line).product, product) << line;
}

TEST(Classify, QueriesAndMistakesGoToClangUntouched) {
  for (const char* line :
       {"--version", "-v", "-dumpmachine", "-print-search-dirs", "-print-prog-name=ld", "-V",
        "-v -o a.c -I b.c -MF c.c -include d.c -x c", "a.c -o", "-cc1 -emit-obj a.c"}) {
    EXPECT_EQ(planned(line), words(line));
  }
}

TEST(Classify, KnowsWhatStopsBeforeTheLinker) {
  expect_product(Product::kUnlinked, {"-c a.c", "-S a.c", "-E -", "-M a.c", "-MM a.c", "-fsyntax-only a.c",
                                      "a.h", "-x c++-header a -o a.pch", "-xc-header a", "-shared -c a.c"});
}

TEST(Classify, KnowsLibrariesAndRelocatableLinks) {
  expect_product(Product::kLibrary, {"-shared a.o", "--shared a.o", "-r a.o", "-Wl,-r a.o",
                                     "-Wl,-x,-shared a.o", "-Wl,--relocatable a.o", "-Xlinker -r a.o"});
}

TEST(Classify, KnowsExecutables) {
  expect_product(Product::kExecutable, {"a.c", "a.o", "-MD a.c", "-MMD -MF a.d a.c", "-xc -", "-lmain", "a.s",
                                        "a.o -o -c", "a.o -Xlinker -E", "-Wl,-rpath,/r a.o", "-x c a.h"});
}

TEST(Classify, OnlySourcesAreCompiled) {
  for (const char* line : {"a.c", "a.cpp b.s", "-x c++ a.s", "-x assembler a -x none b.c", "-c a.bc"}) {
    EXPECT_TRUE(classified(line).compiles) << line;
  }
  for (const char* line : {"a.o", "-c a.s", "-c a.S", "-x assembler-with-cpp a.c", "a.c.o", "dir.c/a"}) {
    EXPECT_FALSE(classified(line).compiles) << line;
  }
}

TEST(Classify, LeavesCodeThatNoFuzzerCouldRun) {
  for (const char* line : {"-ffreestanding -c a.c", "-nostdlib a.c", "--target=aarch64-linux-gnu -c a.c",
                           "-target x86_64-w64-mingw32 a.c"}) {
    EXPECT_EQ(planned(line), words(line));
  }
  for (const char* line :
       {"-nostdlib a.o -lc", "-nodefaultlibs a.o -l c", "--target=x86_64-pc-linux-gnu a.c"}) {
    EXPECT_THAT(planned(line), Contains("/support/beagle-rt.o")) << line;
  }
}

TEST(Classify, TakesLibFuzzerOutOfSanitizerLists) {
  const Invocation mixed = classified("-fsanitize=address,fuzzer,undefined a.c");
  EXPECT_TRUE(mixed.wants_driver);
  EXPECT_THAT(mixed.arguments, ElementsAre("-fsanitize=address,undefined", "a.c"));
  for (const char* line : {"-fsanitize=fuzzer-no-link a.c", "-fsanitize=fuzzer -fno-sanitize=fuzzer a.c"}) {
    EXPECT_FALSE(classified(line).wants_driver) << line;
    EXPECT_THAT(classified(line).arguments, ElementsAre("a.c")) << line;
  }
}

TEST(Classify, WordsAfterTwoDashesAreFiles) {
  const Invocation invocation = classified("-- -c");
  EXPECT_EQ(invocation.product, Product::kExecutable);
  EXPECT_THAT(invocation.arguments, ElementsAre("./-c"));
}

TEST(CommandLine, TheRuntimeComesLastAndOnlyInExecutables) {
  const Arguments harness = planned("-fsanitize=fuzzer a.o -lm");
  EXPECT_THAT(Arguments(harness.end() - 8, harness.end() - 4),
              ElementsAre("/support/libAFLDriver.a", "-Xlinker", "/support/beagle-rt.o",
                          "-Wl,--push-state,--as-needed"));
  EXPECT_EQ(planned("-fsanitize=fuzzer -shared a.o").back(), "/support/libbeagle-callbacks.a");
  for (const char* line : {"-fsanitize=fuzzer -c a.c", "-r a.o"}) {
    EXPECT_THAT(planned(line), Not(Contains(testing::StartsWith("/support/")))) << line;
  }
}

TEST(CommandLine, OptimisesOnlyIfTheUserDoesNotChoose) {
  EXPECT_THAT(planned("-c a.c"), testing::IsSupersetOf({"-O3", "-g"}));
  EXPECT_THAT(planned("-O0 -c a.c"), Not(Contains("-O3")));
  EXPECT_THAT(planned("-c a.c", {.dont_optimize = true}), Not(Contains(testing::AnyOf("-O3", "-g"))));
}

TEST(CommandLine, HardeningFortifiesOnlyWhereThatIsSilent) {
  EXPECT_THAT(planned("-c a.c", {.harden = true}), Contains("-D_FORTIFY_SOURCE=2"));
  for (const char* line : {"-O0 -c a.c", "-D_FORTIFY_SOURCE=3 -c a.c", "-Wp,-D_FORTIFY_SOURCE=1 -c a.c"}) {
    EXPECT_THAT(planned(line, {.harden = true}), Not(Contains("-D_FORTIFY_SOURCE=2"))) << line;
  }
}

TEST(CommandLine, RefusesToLinkA32BitProgram) {
  EXPECT_THAT([] { planned("-m32 a.c"); }, testing::ThrowsMessage<UserError>(HasSubstr("32-bit")));
  EXPECT_NO_THROW(planned("-m32 -m64 a.c"));
}

TEST(CommandLine, TheWrappersNameChoosesTheCompiler) {
  for (const char* name : {"afl-cc", "afl-clang++", "afl-clang-fast", "gcc"})
    EXPECT_FALSE(compiler_named(name).gcc) << name;
  for (const char* name : {"afl-gcc", "afl-g++"}) EXPECT_TRUE(compiler_named(name).gcc) << name;
}

TEST(ResponseFile, FollowsQuotesAndBackslashes) {
  EXPECT_THAT(split_response_file("\xef\xbb\xbf-c\r\n 'a b'.c\t\"it's\" c\\ d \\\"e\\\\ 'open"),
              ElementsAre("-c", "a b.c", "it's", "c d", "\"e\\", "open"));
}

TEST(ResponseFile, AnyWordsSurviveARoundTrip) {
  constexpr std::string_view kLetters = "a \t\r\n'\"\\#";
  Rng rng{1};
  for (int round = 0; round < 500; ++round) {
    Arguments arguments(1 + rng.below(4));
    for (std::string& word : arguments) {
      for (auto length = 1 + rng.below(5); length > 0; --length) word += kLetters[rng.below(kLetters.size())];
    }
    ASSERT_EQ(split_response_file(join_response_file(arguments)), arguments);
  }
  const Arguments like_a_byte_order_mark{"\xef\xbb\xbf"};
  EXPECT_EQ(split_response_file(join_response_file(like_a_byte_order_mark)), like_a_byte_order_mark);
}

TEST(ResponseFile, NestsButLeavesCyclesAndMissingFiles) {
  const TemporaryDirectory folder;
  const std::string outer = "@" + (folder.path() / "outer").string();
  const std::string inner = "@" + (folder.path() / "inner").string();
  test::write_text(outer.substr(1), join_response_file({"-c", inner, inner}));
  test::write_text(inner.substr(1), join_response_file({"a.c", outer}));
  EXPECT_THAT(expand_response_files({outer, "@missing", "@/"}),
              ElementsAre("-c", "a.c", outer, "a.c", outer, "@missing", "@/"));
}

}  // namespace
}  // namespace beagle::wrapper
