// Recording leaves an ordinary build as it was, and a record cannot make afl-cc do harm.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "llvm_mode/checking/flags.h"
#include "tests/checking_builds/project.h"

namespace beagle::test {
namespace {

using checking::Arguments;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Recording, LeavesDependencyFilesAlone) {
  const Project project;
  project.must(R"(mkdir h; mv parts.h h
    for kind in -MD -MMD; do
      afl-cc -isystem h $kind -MF ours.d -c over.c; AFL_NOOPT=1 afl-cc -O3 -isystem h $kind -MF plain.d -c over.c
      cmp ours.d plain.d
    done)");
}

TEST(Recording, IsNeverLoaded) {
  const Project project;
  project.must("afl-cc *.c -o program");
  EXPECT_EQ(
      project.shell("readelf -SW program | grep -c beagle.[ul]; readelf -lW program | grep -c beagle.[ul]")
          .out,
      "2\n0\n");
}

TEST(Recording, KeepsBuildsWithAPrefixMapReproducible) {
  const Project project;
  project.must(R"(for copy in one another; do
      mkdir $copy; cp *.[ch] $copy
      (cd $copy; afl-cc "-ffile-prefix-map=$PWD=." "-I$PWD" -MD -MF $copy.d main.c over.c sum.c "-L$PWD" -o ../$copy.out)
    done
    cmp one.out another.out)");
}

TEST(Recording, PassesOnTheStatusOfAFailedLink) {
  const Finished link = Project{}.shell("afl-cc main.c -o program");
  EXPECT_EQ(link.status, 1);
  EXPECT_THAT(link.err, HasSubstr("undefined reference to `over'"));
}

TEST(Recording, AProgramWithoutRecordsGetsOneLine) {
  const Project project;
  project.must("afl-gcc *.c -o program");
  const Finished made = project.shell("afl-cc --checking-builds program --progress");
  EXPECT_EQ(made.status, 1);
  EXPECT_THAT(made.out,
              AllOf(StartsWith("off all 'program' has no record"), HasSubstr("afl-gcc"), HasSubstr("-w")));
  EXPECT_EQ(std::ranges::count(made.out, '\n'), 1);
}

TEST(Replaying, WritesNothingIntoTheBuildTree) {
  const Project project;
  project.must(R"(afl-cc -MD -save-temps -ftime-trace -fstack-usage -Wp,-MD,more.d *.c -Wl,-Map,map -o program
    list() { find . -type f -printf '%p %T@\n' | sort; }
    before=$(list); afl-cc --checking-builds program --sanitizers undefined --into ../elsewhere
    list | cmp - <(echo "$before"))");
}

TEST(Flags, OnlyHarmlessOnesAreCompiledWith) {
  const Arguments kept{"-D", "A=1", "-I", "h", "-std=c99", "-fwrapv", "-mavx2", "-O2", "-D", "B"};
  EXPECT_EQ(checking::compile_flags({"-DA=1",
                                     "-fplugin=p.so",
                                     "-Xclang",
                                     "-load",
                                     "-Xclang",
                                     "p.so",
                                     "-B",
                                     "bin",
                                     "-Ih",
                                     "-MF",
                                     "d",
                                     "-o",
                                     "o",
                                     "-save-temps",
                                     "--std",
                                     "c99",
                                     "-fwrapv",
                                     "@more",
                                     "-I",
                                     "@more",
                                     "-mllvm",
                                     "-fwrapv",
                                     "--config",
                                     "c",
                                     "-Wp,-MD,d,-DB",
                                     "-mavx2",
                                     "-fpass-plugin=p.so",
                                     "-fno-integrated-as",
                                     "-fsanitize=address",
                                     "-O2",
                                     "a.c"}),
            kept);
  EXPECT_EQ(checking::compile_flags(kept), kept);
}

TEST(Flags, OnlyHarmlessOnesAreLinkedWith) {
  const auto filtered = [](const Arguments& arguments) {
    Arguments kept;
    for (const checking::LinkWord& word : checking::link_words(arguments)) checking::append(kept, word);
    return kept;
  };
  const Arguments kept{"a.o", "-Xlinker", "--wrap=f", "-lz", "-z", "muldefs", "-Llib", "-fuse-ld=lld"};
  EXPECT_EQ(filtered({"a.o", "b.c", "-Wl,-Map,map,--wrap,f", "-Wl,-plugin", "-Wl,p.so", "-Xlinker", "@more",
                      "-l", "z", "-Wl,-z,defs,-zmuldefs", "-Wl,-o,o,--dependency-file=d,-L,lib",
                      "-fuse-ld=/bin/sh", "-Bbin", "--ld-path=/bin/sh", "-fuse-ld=lld", "-o", "program"}),
            kept);
  EXPECT_EQ(filtered(kept), kept);
}

}  // namespace
}  // namespace beagle::test
