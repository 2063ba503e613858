// afl-cc --checking-builds: which builds it makes, when it makes them again, and what it says.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/checking_builds/project.h"

namespace beagle::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kWithLibrary =
    "afl-cc -shared -fPIC sum.c -o libsum.so; afl-cc main.c over.c -L. -lsum -Wl,-rpath,'$ORIGIN' -o "
    "program\n";

TEST(Command, TellsOfEachStep) {
  const Project project;
  project.must("afl-cc main.c over.c sum.c -o program");
  EXPECT_EQ(project.shell("afl-cc --checking-builds program --sanitizers leak --into o --progress").output(),
            "building leak 0 4\nbuilding leak 1 4\nbuilding leak 2 4\nbuilding leak 3 4\nbuilding leak 4 4\n"
            "ready leak " +
                (project / "o/leak/program").string() + "\n");
}

TEST(Command, NamesWrongArguments) {
  const Project project;
  for (const auto& [arguments, complaint] : {std::pair{"", "No program"},
                                             {"p --sanitizers adress", "'adress'"},
                                             {"p --jobs 0", "above 0"},
                                             {"p --into", "needs a value"},
                                             {"absent", "Cannot read"}}) {
    const Finished result = project.shell(std::string{"afl-cc --checking-builds "} + arguments);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.output(), HasSubstr(complaint));
  }
}

TEST(Command, LeavesAUsersFolderOfTheSameNameAlone) {
  const Project project;
  project.must("afl-cc *.c -o program; mkdir leak; touch leak/mine");
  EXPECT_THAT(project.make("program --sanitizers leak --into ."), HasSubstr("is in the way"));
  EXPECT_TRUE(std::filesystem::exists(project / "leak/mine"));
}

TEST(Command, BuildsMadeAheadServeWithoutSources) {
  const Project project;
  project.must(std::string{kWithLibrary} + R"(afl-cc --checking-builds program --sanitizers address,undefined
    mkdir far; mv program* libsum.so far; rm -r *.[ch] "$XDG_CACHE_HOME")");
  EXPECT_EQ(project.make("far/program --sanitizers address,undefined --into other"),
            "ready address+undefined " + (project / "far/program.checks/address+undefined/program").string() +
                "\n");
  EXPECT_EQ(project.faults("far/program"), kBothFaults);
  EXPECT_THAT(project.make("far/program --sanitizers thread"),
              AllOf(StartsWith("off thread"), HasSubstr("is gone")));
}

TEST(Command, AChangedLibraryMakesABuildStale) {
  const Project project;
  project.must(kWithLibrary);
  EXPECT_EQ(project.faults("./program"), kBothFaults);
  project.must("sed -i s/2147483647/7/ sum.c; afl-cc -shared -fPIC sum.c -o libsum.so");
  EXPECT_THAT(project.faults("./program"), ElementsAre("over.c:5"));
  EXPECT_EQ(project.shell(R"(ls "$XDG_CACHE_HOME"/beagle/objects/*.o | wc -l)").out, "4\n");
}

TEST(Command, AChangedSourceGoesInUncheckedAndGivesNoCoverage) {
  const Project project;
  project.must("afl-cc -c *.c; ar rc libsum.a sum.o; afl-cc main.o over.o libsum.a -o program; echo >>sum.c");
  EXPECT_THAT(project.faults("./program"), ElementsAre("over.c:5"));
  EXPECT_THAT(project.make("program"),
              AllOf(HasSubstr("1 of 3 sources"), HasSubstr("sum.c' has changed"), HasSubstr("off memory")));
  EXPECT_EQ(
      project.shell("afl-showmap -q -o map -- program.checks/address+undefined/program; wc -l <map").out,
      "1\n");

  project.must("rm -r libsum.a program.checks");
  EXPECT_THAT(project.make("program"), StartsWith("off address+undefined Cannot compile 'sum.c' again"));
}

TEST(Command, ALibraryThatCannotBeBuiltAgainGoesInAsItIs) {
  for (const char* const spoil : {"rm sum.c",
                                  "echo 'int other;' | gcc -xc -c - -o other.o; afl-cc -fPIC -c sum.c\n"
                                  "gcc -shared sum.o other.o -o libsum.so"}) {
    const Project project;
    project.must(std::string{kWithLibrary} + spoil);
    EXPECT_THAT(project.faults("./program"), ElementsAre("over.c:5"));
    EXPECT_THAT(project.make("program --sanitizers address,undefined"),
                HasSubstr("'libsum.so' is as it was"));
    project.must("afl-showmap -q -o map -- program.checks/address+undefined/program; test $(wc -l <map) = 1");
  }
}

TEST(Command, AChangedHeaderIsNamed) {
  const Project project;
  project.must("afl-cc *.c -o program; echo >>parts.h");
  EXPECT_THAT(project.make("program"), AllOf(HasSubstr("parts.h' has changed"), Not(HasSubstr("ready"))));
}

TEST(Command, ASourceThatDoesNotCompileGoesInUnchecked) {
  const Project project;
  project.must(R"(printf '#if __has_feature(address_sanitizer)\n#error never\n#endif\n' >>sum.c
    afl-cc -flto -c *.c; afl-cc -flto -fuse-ld=lld *.o -o program)");
  EXPECT_THAT(project.faults("./program"), ElementsAre("over.c:5"));
  EXPECT_THAT(project.make("program --sanitizers address,undefined"), HasSubstr("error: never"));
}

TEST(Command, AProgramGetsOnlyTheSanitizersThatItLacks) {
  const Project project;
  project.must("afl-cc -fsanitize=address *.c -o program");
  EXPECT_THAT(project.make("program --sanitizers address,undefined,leak"),
              StartsWith("ready undefined+leak "));
  EXPECT_THAT(project.shell("program.checks/undefined+leak/program").err,
              AllOf(HasSubstr("signed integer overflow"), Not(HasSubstr("AddressSanitizer"))));
}

TEST(Command, SeveralAtOnceAfterAKillAllGetTheBuild) {
  const Project project;
  project.must(R"(afl-cc *.c -o program
    make() { XDG_CACHE_HOME=/dev/null afl-cc --checking-builds program --sanitizers address,undefined --progress; }
    # The pipe breaks at the second line.
    make | head -n 1
    for copy in 1 2 3; do make >log$copy & done; wait
    test $(cat log? | grep -c ^ready) = 3; test $(ls program.checks/.objects/*.o | wc -l) = 3)");
  EXPECT_EQ(project.faults("./program"), kBothFaults);
}

TEST(Memory, IsOffWhereItCannotSeeUnlessItIsNamed) {
  const Project project;
  project.must("gcc -shared -fPIC sum.c -o libsum.so; afl-cc main.c over.c -L. -lsum -o program");
  EXPECT_THAT(
      project.make("program --sanitizers memory"),
      AllOf(HasSubstr("note memory MemorySanitizer may give false reports"), HasSubstr("ready memory")));
  EXPECT_THAT(
      project.make("program"),
      HasSubstr("off memory MemorySanitizer would give false reports: it cannot see into 'libsum.so'"));
  EXPECT_EQ(project.faults("./program"), std::set<std::string>{"over.c:5"});
}

TEST(Memory, IsOffForAFunctionOfLibcThatItDoesNotKnow) {
  const Project project;
  project.write("main.c",
                "#include <stdlib.h>\nint main(void) { char c; arc4random_buf(&c, 1); return c > 0; }");
  project.must("afl-cc -w main.c -o program");
  EXPECT_THAT(project.make("program"), HasSubstr("what is written by arc4random_buf"));
}

TEST(Command, EveryKindOfBuildLinksWithLld) {
  const Project project;
  project.must("afl-cc -fuse-ld=lld *.c -o program; afl-cc -fuse-ld=lld -fsanitize=memory *.c -o own");
  EXPECT_THAT(project.make("program --sanitizers undefined,leak,memory,thread"),
              AllOf(HasSubstr("ready undefined+leak"), HasSubstr("ready memory"), HasSubstr("ready thread")));
}

TEST(Memory, KnowsWhatCommonFunctionsOfLibcWrite) {
  const Project project;
  project.write("main.c", R"(#define _FILE_OFFSET_BITS 64
#include <getopt.h>
#include <stdio.h>
#include <sys/stat.h>
int main(int argc, char** argv) {
  int index, flag;
  struct stat status;
  const struct option options[] = {{"flag", 0, &flag, 1}, {0, 0, 0, 0}};
  FILE* file = fopen("main.c", "r");
  if (getopt_long(argc, argv, "", options, &index) != 0 || stat("main.c", &status) != 0) return 2;
  if (index == 0 && flag == 1 && status.st_size > 0 && fgetc(file) == '#' && getc_unlocked(file) == 'd') puts("all");
})");
  project.must("afl-cc main.c -o program");
  ASSERT_THAT(project.make("program --sanitizers memory"), StartsWith("ready memory"));
  EXPECT_EQ(project.shell("program.checks/memory/program --flag").output(), "all\n");
}

}  // namespace
}  // namespace beagle::test
