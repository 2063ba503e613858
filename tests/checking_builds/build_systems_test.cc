// However a program was built, its checking build shows the faults of each of its units.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/checking_builds/project.h"

namespace beagle::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct Way {
  const char* name;
  /// Makes ./program.
  const char* script;
};

void PrintTo(const Way& way, std::ostream* out) { *out << way.name; }

class EveryWay : public testing::TestWithParam<Way> {};

TEST_P(EveryWay, ChecksEveryUnit) {
  const Project project;
  project.must(GetParam().script);
  EXPECT_EQ(project.faults("./program"), kBothFaults);
  EXPECT_THAT(project.make("program --sanitizers address,undefined"), Not(HasSubstr("note")));
}

const Way kWays[] = {
    {"OneStaticCommandFromAResponseFile",
     "echo 'main.c over.c sum.c -Wall -Werror' >words; afl-cc @words -static -s -Wl,--gc-sections -o "
     "program"},
    {"ArchivesAndObjectsThatAreDeleted",
     "afl-cc -c main.c over.c sum.c; ar rc libo.a over.o; afl-cc main.o sum.o -L. -lo -o built\n"
     "rm *.o *.a; install -s built program; rm built"},
    {"WholeAndThinArchives",
     "afl-cc -c over.c sum.c; ar rcT libthin.a over.o; ar rc libwhole.a sum.o\n"
     "afl-cc main.c -Wl,--whole-archive libthin.a -L. -lwhole -Wl,--no-whole-archive -o program"},
    {"JoinedObjects",
     "afl-cc -c over.c sum.c; ld -r over.o sum.o -o both.o; afl-cc main.c both.o -o program"},
    {"LinkTimeOptimisation",
     "afl-cc -flto -c over.c; afl-cc -flto=thin -c sum.c; ar rc libs.a sum.o\n"
     "afl-cc -flto -fuse-ld=lld main.c over.o libs.a -o program"},
    {"LibrariesByOrigin",
     "mkdir lib; afl-cc -shared -fPIC -Wl,-z,defs,-soname,libsum.so.1 sum.c -o lib/libsum.so.1\n"
     "afl-cc -shared -fPIC over.c -o lib/libover.so\n"
     "afl-cc main.c -Llib -lover lib/libsum.so.1 -Wl,-rpath,'$ORIGIN/lib' -o program"},
    {"ALibraryThatNamesItsStartFiles",
     "start() { for file; do afl-cc -print-file-name=$file.o; done; }; afl-cc -fPIC -c over.c sum.c\n"
     "afl-c++ -shared -nostdlib $(start crti crtbeginS) over.o sum.o -lstdc++ -lc -lgcc_s $(start crtendS "
     "crtn) "
     "-o libparts.so; afl-cc main.c ./libparts.so -o program"},
    {"ALibraryThatAnotherToolLinked",
     "afl-cc -fPIC -c over.c sum.c; gcc -shared over.o sum.o -o libparts.so; afl-cc main.c -L. -lparts -o "
     "program"},
    {"ALibraryThatTheSystemHasToo",
     "afl-cc -shared -fPIC over.c sum.c -Wl,-soname,libz.so.1 -o libz.so.1; afl-cc main.c ./libz.so.1 -o "
     "program"},
    {"PrecompiledHeaders",
     "sed -i 's/#include \"parts.h\"//' *.c; afl-cc -x c-header parts.h -o parts.h.gch; cp parts.h.gch "
     "p.pch\n"
     "afl-cc -include parts.h -c over.c sum.c; afl-cc -include-pch p.pch main.c over.o sum.o -o program"},
    {"HiddenFolders",
     "mkdir src objects; mv *.c *.h src; top=$PWD; cd objects\n"
     "afl-cc \"-ffile-prefix-map=$top/src=.\" \"-fdebug-prefix-map=$PWD=/b\" -c \"$top\"/src/*.c; afl-cc *.o "
     "-o ../program"},
    {"HeadersFromTheEnvironment", "mkdir h; mv parts.h h; CPATH=h afl-cc *.c -o program"},
};

INSTANTIATE_TEST_SUITE_P(Built, EveryWay, testing::ValuesIn(kWays),
                         [](const auto& way) { return way.param.name; });

TEST(BuildSystem, Libtool) {
  const Project project{"work"};
  project.must(R"(
    sed 's/^CC=.*/CC=afl-cc/' $(command -v libtool) >libtool; chmod +x libtool; PATH=.:$PATH  # As configure would.
    for unit in over sum; do libtool --tag=CC --mode=compile afl-cc -MD -MP -c $unit.c; done
    libtool --tag=CC --mode=link afl-cc sum.lo -o libhelper.la
    libtool --tag=CC --mode=link afl-cc over.lo libhelper.la -rpath /nowhere -no-undefined -o libparts.la
    libtool --tag=CC --mode=link afl-cc main.c libparts.la -o program)");
  EXPECT_THAT(project.make("program"), AllOf(HasSubstr("off all"), HasSubstr(".libs/")));
  // The originals must lose even where the user's environment leads to them.
  EXPECT_EQ(project.faults(".libs/program", "LD_LIBRARY_PATH=.libs"), kBothFaults);
}

TEST(BuildSystem, CMakeWithAGeneratedSourceAndAPrecompiledHeader) {
  const Project project;
  project.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
    project(tiny C)
    add_custom_command(OUTPUT sum.c COMMAND cp ${CMAKE_SOURCE_DIR}/sum.c sum.c)
    include_directories(SYSTEM .)
    add_library(sum STATIC ${CMAKE_BINARY_DIR}/sum.c)
    add_library(over SHARED over.c)
    target_precompile_headers(over PRIVATE parts.h)
    add_executable(program main.c)
    target_link_libraries(program over sum)
  )");
  project.must("CC=afl-cc cmake -G Ninja -B b .; ninja -C b");
  EXPECT_EQ(project.faults("b/program"), kBothFaults);
  EXPECT_THAT(project.shell("ninja -C b").out, HasSubstr("no work to do"));
}

TEST(BuildSystem, Meson) {
  const Project project;
  project.write("pch/all.h", "#include <stdlib.h>\n");
  project.write("meson.build", R"(project('tiny', 'c', default_options: ['werror=true'])
sum = static_library('sum', 'sum.c')
over = shared_library('over', 'over.c', c_pch: 'pch/all.h', link_whole: sum, version: '1.2.3')
executable('program', 'main.c', link_with: over)
)");
  project.must("CC=afl-cc meson setup b; ninja -C b");
  EXPECT_EQ(project.faults("b/program"), kBothFaults);
}

TEST(Sources, CxxHarnessWithItsOwnSanitizerOptions) {
  const Project project;
  project.write("harness.cc", R"(#include <cstddef>
extern "C" const char* __asan_default_options() { return "exitcode=42"; }
extern "C" int LLVMFuzzerTestOneInput(const unsigned char*, std::size_t) {
  int* volatile numbers = new int[2];
  delete[] numbers;
  numbers[0] = 1;
  numbers = new int;
  return (numbers = nullptr) != nullptr;
}
)");
  project.must("afl-c++ -O0 -fsanitize=fuzzer harness.cc -o program");
  EXPECT_THAT(project.faults("./program"), ElementsAre("harness.cc:6"));
  EXPECT_EQ(project.shell("program.checks/address+undefined/program main.c").status, 42);
}

TEST(Sources, OneSourceTwiceWithDifferentFlags) {
  const Project project;
  project.write("twice.c", "#ifdef SUM\n#include \"sum.c\"\n#else\n#include \"over.c\"\n#endif\n");
  project.must(
      "afl-cc -c twice.c -o 1.o; afl-cc -Wp,-DSUM -c twice.c -o 2.o; afl-cc main.c 1.o 2.o -o program");
  EXPECT_EQ(project.faults("./program"), kBothFaults);
}

TEST(Sources, AMemberThatOnlyTheCheckingBuildNeedsIsCheckedToo) {
  const Project project;
  project.write("main.c", R"(#include "parts.h"
int main(void) {
#if __has_feature(address_sanitizer)
  return sum(1) == 0;
#endif
})");
  project.must("afl-cc -c sum.c; ar rc libsum.a sum.o; afl-cc main.c libsum.a -o program");
  EXPECT_THAT(project.faults("./program"), ElementsAre("sum.c:3"));
}

TEST(Sources, CodeFromOtherCompilersIsLinkedAndNamed) {
  const Project project;
  project.write("one.S", "#define ONE 1\n.globl one\none: mov $ONE, %eax\nret\n.section .note.GNU-stack\n");
  project.must(R"(gcc -c sum.c; afl-cc -c over.c; ld -r over.o sum.o -o both.o
    echo 'int unused(void) { return 0; }' | gcc -xc -c - -o unused.o; ar rc libunused.a unused.o
    afl-cc main.c one.S both.o libunused.a -o program)");
  EXPECT_THAT(project.faults("./program"), ElementsAre("over.c:5"));
  EXPECT_THAT(project.make("program"),
              AllOf(HasSubstr("sources: 'one.S', part of 'both.o'."), HasSubstr("off memory")));
}

}  // namespace
}  // namespace beagle::test
