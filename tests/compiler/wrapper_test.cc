// The real afl-cc, used the way build systems use a compiler.

#include <csignal>

#include "base/wire/module.h"
#include "tests/compiler/workshop.h"
#include "tests/execution/rig.h"

namespace beagle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Wrapper : public Workshop {
 protected:
  Wrapper() {
    write("part.c", "int part(int n) { return n > 1 ? n * 21 : 0; }\n");
    write("main.c",
          "int printf(const char*, ...); int part(int);\n"
          "int main(void) { printf(\"%d\", part(2)); return 0; }\n");
  }

  /// Expects `build` to make a working a.out, with counters and the runtime.
  void expect_program(const std::string& build) {
    EXPECT_EQ(shell("rm -f a.out; " + build + "; ./a.out"), "42") << build;
    EXPECT_THAT(shell("nm a.out"),
                AllOf(HasSubstr("__beagle_spare_counters"), HasSubstr(" __afl_manual_init")))
        << build;
  }

  /// How a program ends whose main() is `body`, built with `variable` set.
  Finished outcome(const std::string& variable, const std::string& body, const std::string& level = "-O0") {
    write("bug.c", "#include <stdlib.h>\n#include <string.h>\nint main(int n, char** v) {" + body + "}");
    shell(variable + "=1 afl-cc -w bug.c " + level);
    return attempt("ASAN_OPTIONS=symbolize=0:detect_leaks=0 MSAN_OPTIONS=symbolize=0 exec ./a.out");
  }
};

TEST_F(Wrapper, AnswersProbesExactlyAsClangDoes) {
  write("bad.c", "int main(void) { return missing; }\n");
  for (const std::string probe :
       {"--version", "-v", "-dumpmachine", "-print-search-dirs", "-qversion", "-c bad.c", "-M main.c",
        "-E -P main.c", "-fsyntax-only main.c", "-c absent.c", "main.c -o"}) {
    const Finished ours = attempt("afl-cc " + probe);
    const Finished plain = attempt("AFL_NOOPT=1 afl-cc " + probe);
    EXPECT_EQ(ours.status, plain.status) << probe;
    EXPECT_EQ(ours.out, plain.out) << probe;
    EXPECT_EQ(ours.err, plain.err) << probe;
  }
}

TEST_F(Wrapper, EveryNameWorksAndHasHelp) {
  for (const std::string name : {"afl-cc", "afl-c++", "afl-clang-fast", "afl-clang-fast++"}) {
    EXPECT_THAT(shell(name + " --help"), AllOf(HasSubstr("Usage: " + name), HasSubstr("AFL_USE_ASAN")));
    EXPECT_EQ(attempt(name + " -### part.o -lm 2>&1 | grep -q 'c++\"'").status, name.ends_with("++") ? 0 : 1)
        << name;
  }
}

TEST_F(Wrapper, AddsNoWarningOfItsOwn) {
  write("a.s", ".section .note.GNU-stack,\"\",@progbits\n");
  write("b.S", "#if __AFL_COMPILER != 1\n#error\n#endif\n#include \"a.s\"\n");
  expect_program(
      "export AFL_HARDEN=1; afl-cc -Werror -c a.s b.S; afl-cc -Werror -Wall -Wextra -std=c89 -pedantic -c "
      "main.c part.c;"
      "afl-cc -Werror main.o part.o a.o b.o");
}

TEST_F(Wrapper, ControlFlowProtectionStillGivesMachineCode) {
  expect_program("afl-cc -fcf-protection -c main.c part.c; afl-cc main.o part.o");
  EXPECT_THAT(shell("readelf -n part.o"), HasSubstr("IBT"));
}

TEST_F(Wrapper, LinksInEveryStyle) {
  shell("afl-cc -fPIC -ffunction-sections -fdata-sections -c main.c part.c");
  for (const std::string style :
       {"-static", "-static-pie", "-no-pie", "-Wl,--gc-sections", "-fuse-ld=gold"}) {
    expect_program("afl-cc main.o part.o " + style);
  }
  expect_program("afl-cc -r main.o part.o -o both.o; afl-cc both.o");
  expect_program("ar rcs liball.a main.o part.o; afl-cc -L. -lall");
}

TEST_F(Wrapper, LinkTimeOptimisationKeepsTheCounters) {
  if (attempt("AFL_NOOPT=1 afl-cc -flto main.c part.c").status != 0)
    GTEST_SKIP() << "clang cannot link with -flto here";
  expect_program("afl-cc -flto -c main.c part.c; afl-cc -flto main.o part.o");
  expect_program("afl-cc -flto=thin main.c part.c");
}

TEST_F(Wrapper, ReadsSourceFromStdinAndHeadersAhead) {
  expect_program("afl-cc part.c -x c - <main.c");
  write("all.h", "int part(int);\n");
  expect_program("afl-cc all.h -o all.pch; afl-cc -include-pch all.pch -MD main.c part.c");
}

TEST_F(Wrapper, ExpandsResponseFilesOfAnyLength) {
  write("outer", "-c 'part.c' @inner");
  write("inner", "-fsanitize=fuzzer-no-link -o \"a part.o\"");
  // More than the kernel takes as one argument.
  write("long", "-DLONG=" + std::string(200'000, 'x') + " main.c a\\ part.o");
  expect_program("afl-cc @outer; afl-cc @long");
  EXPECT_THAT(shell("nm 'a part.o'"), Not(HasSubstr("__sanitizer_cov")));
}

TEST_F(Wrapper, ALibraryNeedsNoRuntime) {
  shell("afl-cc -fPIC -shared -Wl,-z,relro,-z,defs -Wl,--no-undefined part.c -o libpart.so");
  EXPECT_THAT(shell("nm -D libpart.so"),
              AllOf(HasSubstr("w __beagle_register_module"), Not(HasSubstr("spare"))));
  EXPECT_EQ(shell("AFL_NOOPT=1 afl-cc main.c ./libpart.so; ./a.out"), "42");
  expect_program("afl-cc main.c ./libpart.so");
}

TEST_F(Wrapper, AProgramExportsTheRuntimeToLibrariesThatItOpens) {
  write("plugin.c",
        "extern char __beagle_register_module __attribute__((weak));"
        "int linked(void) { return &__beagle_register_module != 0; }");
  write("host.c",
        "#include <dlfcn.h>\n"
        "int main(void) { return !((int (*)(void))dlsym(dlopen(\"./p.so\", RTLD_NOW), \"linked\"))(); }");
  shell("AFL_NOOPT=1 afl-cc -fPIC -shared plugin.c -o p.so; afl-cc -fvisibility=hidden host.c -ldl; ./a.out");
}

TEST_F(Wrapper, LinksAsLibtoolDoes) {
  write("exports", "{ global: part; local: *; };");
  shell(
      "crt() { afl-c++ -print-file-name=$1.o; }; afl-cc -fPIC -DPIC -c part.c main.c;"
      "afl-c++ -shared -nostdlib $(crt crti) $(crt crtbeginS) part.o -lstdc++ -lm -lc -lgcc_s $(crt crtendS)"
      " $(crt crtn) -Wl,-soname -Wl,libpart.so -Wl,-version-script -Wl,exports -Wl,-z -Wl,defs -o "
      "libpart.so");
  expect_program(
      "crt() { afl-c++ -print-file-name=$1.o; };"
      "afl-c++ -no-pie -nostdlib $(crt crt1) $(crt crti) $(crt crtbegin) main.o libpart.so"
      " -Wl,-rpath -Wl,. -lc -lgcc $(crt crtend) $(crt crtn)");
}

TEST_F(Wrapper, BuildsACMakeProject) {
  if (attempt("command -v cmake").status != 0) GTEST_SKIP() << "cmake is not installed";
  write("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.13)
    project(answer C)
    include(CheckFunctionExists)
    check_function_exists(strdup HAVE_STRDUP)
    check_function_exists(no_such_function HAVE_NONSENSE)
    if(NOT HAVE_STRDUP OR HAVE_NONSENSE OR NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
      message(FATAL_ERROR "A probe went wrong")
    endif()
    add_library(part SHARED part.c)
    add_executable(a.out main.c)
    target_link_libraries(a.out part))");
  expect_program("unset MAKEFLAGS CFLAGS LDFLAGS; CC=afl-cc cmake . >log; make >log");
}

TEST_F(Wrapper, AProgramRunAloneBehavesAsThePlainOne) {
  write("alone.cc", R"(
    #include <errno.h>
    #include <fcntl.h>
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    struct Noisy { Noisy() { printf("up %d\n", errno); } ~Noisy() { puts("down"); } } noisy;
    int main(int count, char**, char** environment) {
      printf("errno %d\n", errno);
      printf("descriptor %d\n", open(".", O_RDONLY));
      for (int number = 1; number < 32; ++number) printf("%d", signal(number, SIG_DFL) == SIG_DFL);
      while (*environment) puts(*environment++);
      try { throw getchar(); } catch (int letter) { fprintf(stderr, "%c", letter); }
      fflush(stdout);
      if (count > 1) abort();
      return 7;
    })");
  shell("afl-c++ alone.cc -o ours; AFL_NOOPT=1 afl-c++ alone.cc -o plain");
  for (const std::string argument : {"", " crash"}) {
    const Finished ours = attempt("exec ./ours" + argument, "x");
    const Finished plain = attempt("exec ./plain" + argument, "x");
    EXPECT_EQ(ours.status, argument.empty() ? 7 : 128 + SIGABRT);
    EXPECT_EQ(ours.out, plain.out);
    EXPECT_EQ(ours.err, plain.err);
  }
}

TEST_F(Wrapper, MacrosWorkInStrictCAndInMethods) {
  const std::string body =
      "{ unsigned char* data; int sum = 0; __AFL_INIT(); __AFL_COVERAGE_ON(); data = __AFL_FUZZ_TESTCASE_BUF;"
      "  while (__AFL_LOOP(9)) { unsigned size = __AFL_FUZZ_TESTCASE_LEN; sum += data[size - 1]; } return "
      "sum; }";
  write("loop.c", "__AFL_FUZZ_INIT();\nint main(void) " + body + "\n");
  write("loop.cc", "__AFL_FUZZ_INIT()\nnamespace { struct A { int f() " + body +
                       " }; }\nint main() { return A().f(); }\n");
  for (const std::string build : {"afl-cc -std=c89 loop.c", "afl-c++ -std=c++11 loop.cc"}) {
    shell(build + " -Wall -Wextra -pedantic -Werror -ffunction-sections -Wl,--gc-sections");
    EXPECT_EQ(attempt("./a.out", "ab*").status, '*') << build;
    EXPECT_THAT(read_text(path("a.out")),
                AllOf(HasSubstr(BEAGLE_PERSISTENT_SIGNATURE), HasSubstr(BEAGLE_DEFERRED_SIGNATURE)));
  }
}

TEST_F(Wrapper, AHarnessGetsTheDriverUnlessItHasAMain) {
  write("harness.c",
        "int printf(const char*, ...);"
        "int LLVMFuzzerTestOneInput(const char* d, unsigned long n) { if (n == 3) printf(\"%.3s\", d); "
        "return 0; }");
  write("input", "abc");
  shell(
      "afl-cc -fsanitize=fuzzer-no-link -c harness.c; ar rcs harness.a harness.o; afl-cc -fsanitize=fuzzer "
      "harness.a");
  EXPECT_THAT(attempt("./a.out input").out, HasSubstr("abc"));
  expect_program("afl-cc -fsanitize=fuzzer main.c part.c");
}

TEST_F(Wrapper, AddressSanitizerFindsAnOverflow) {
  EXPECT_THAT(outcome("AFL_USE_ASAN", "char* p = malloc(4); return p[3 + n];").err,
              HasSubstr("heap-buffer-overflow"));
  expect_program("AFL_USE_ASAN=1 afl-cc main.c part.c; export ASAN_OPTIONS=detect_leaks=0");
  EXPECT_THAT(shell("AFL_USE_ASAN=1 afl-cc -D_FORTIFY_SOURCE=2 -dM -E main.c"), Not(HasSubstr("FORTIFY")));
}

TEST_F(Wrapper, MemorySanitizerFindsAnUninitialisedRead) {
  EXPECT_THAT(outcome("AFL_USE_MSAN", "int* p = malloc(4); if (*p) abort();").err,
              HasSubstr("use-of-uninitialized"));
  expect_program("AFL_USE_MSAN=1 afl-cc main.c part.c");
}

TEST_F(Wrapper, UndefinedBehaviourEndsTheProgramWithItsKindAndLine) {
  write("ub.c", "int main(int n, char** v) {\n  volatile int sum = 0x7fffffff + n;\n  return 0;\n}");
  for (const std::string compiler : {"afl-cc", "afl-gcc"}) {
    const Finished finished = attempt("AFL_USE_UBSAN=1 " + compiler + " ub.c; ./a.out");
    EXPECT_NE(finished.status, 0) << compiler;
    EXPECT_THAT(finished.err, AllOf(HasSubstr("ub.c:2"), HasSubstr("signed integer overflow"))) << compiler;
  }
  shell(
      "export AFL_USE_UBSAN=1; afl-cc -fPIC -c ub.c; afl-cc -static ub.o; afl-cc -shared -Wl,-z,defs ub.o -o "
      "ub.so");
  EXPECT_EQ(attempt("./a.out").status, 128 + SIGILL) << "a static program cannot have the runtime";
}

TEST_F(Wrapper, TheLeakMacrosWorkInEveryBuild) {
  write("leak.c", R"(#include <signal.h>
    #include <stdlib.h>
    void* volatile block;
    int main(int n, char** v) {
      signal(SIGABRT, _Exit);
      if (n == 1) __AFL_LSAN_OFF();
      for (int i = 0; i < 9; ++i) block = malloc(40);
      if (n == 1) __AFL_LSAN_ON();
      __AFL_LEAK_CHECK();
      _Exit(0);
    })");
  for (const std::string compiler : {"afl-cc", "afl-gcc"}) {
    shell("cc=" + compiler + "; $cc leak.c; ./a.out leak; AFL_USE_LSAN=1 $cc leak.c; ./a.out");
    const Finished leaking = attempt("LSAN_OPTIONS=symbolize=0 ./a.out leak");
    EXPECT_EQ(leaking.status, 128 + SIGABRT) << compiler;
    EXPECT_THAT(leaking.err, HasSubstr("detected memory leaks")) << compiler;
  }
}

TEST_F(Wrapper, TheMacrosWorkWithoutAWarningInAnUnnamedNamespace) {
  write("hidden.cc", R"(namespace {
    __AFL_FUZZ_INIT();
    void run() {
      __AFL_INIT();
      const unsigned char* data = __AFL_FUZZ_TESTCASE_BUF;
      while (__AFL_LOOP(9)) if (__AFL_FUZZ_TESTCASE_LEN > 0 && data[0] == '!') __builtin_trap();
      __AFL_LEAK_CHECK();
    }
    }
    int main() { run(); })");
  for (const std::string compiler : {"afl-c++", "afl-g++", "afl-g++ -flto -masm=intel"}) {
    shell(compiler + " -Wall -Wextra -Wpedantic -Wredundant-decls -Wshadow -Werror hidden.cc");
    EXPECT_EQ(Rig{{path("a.out")}}.endings({"x", "!", "x"}), "ok 4 ok") << compiler;
  }
}

TEST_F(Wrapper, AProgramCanGiveFeedbackOfItsOwn) {
  write("own.c", R"(int getchar(void);
    extern unsigned char* __afl_area_ptr;
    void __afl_coverage_interesting(unsigned char, unsigned);
    int main(void) { __afl_coverage_interesting(1, getchar()); ++__afl_area_ptr[300 + getchar()]; })");
  shell("afl-cc own.c; ./a.out", "ab");
  Rig rig{{path("a.out")}};
  EXPECT_EQ(rig.trace("ab"), rig.trace("ab"));
  EXPECT_NE(rig.trace("ab"), rig.trace("cb"));
  EXPECT_NE(rig.trace("ab"), rig.trace("ac"));
}

TEST_F(Wrapper, LinksBeforeAStaticLibcThatTheUserNames) {
  expect_program(
      "afl-cc -static -nodefaultlibs main.c part.c -Wl,--start-group -lc -lgcc -lgcc_eh -Wl,--end-group");
}

TEST_F(Wrapper, NamesIgnoredVariablesWhenItLinksButNotInAProbe) {
  write("conftest.c", "int main(void) { return 0; }");
  write("configure", "afl-cc main.o part.o");
  const std::string set = "export AFL_LLVM_LAF_ALL=1 AFL_INST_RATIO=50 AFL_SKIP_CPUFREQ=1 AFL_USE_LSAN=; ";
  shell(set + "afl-cc -c main.c part.c; afl-cc conftest.c; sh ./configure; AFL_QUIET=1 afl-cc main.o part.o");
  EXPECT_THAT(attempt(set + "afl-cc main.o part.o").err,
              AllOf(HasSubstr("AFL_LLVM_LAF_ALL"), HasSubstr("AFL_INST_RATIO"), Not(HasSubstr("CPUFREQ")),
                    Not(HasSubstr("LSAN"))));
}

TEST_F(Wrapper, ObjectsWithLibFuzzersCountersAreNamed) {
  write("empty.c", "int LLVMFuzzerTestOneInput(const char* data, unsigned long size) { return 0; }");
  shell(
      "AFL_NOOPT=1 afl-cc -fsanitize=fuzzer-no-link,address -c empty.c; afl-cc -fsanitize=fuzzer,address "
      "empty.o");
  EXPECT_THAT(Rig{{path("a.out")}}.notices, HasSubstr("No coverage from the parts"));
}

TEST_F(Wrapper, HardeningCatchesAnOverlongCopy) {
  const char* body = "static char b[8]; memset(b, 1, 8 + n); return b[n];";
  EXPECT_THAT(outcome("AFL_HARDEN", body, "-O1").err, HasSubstr("buffer overflow detected"));
}

TEST_F(Wrapper, SkipsItselfWhenLookingForTheCompiler) {
  write("real/cc", "#!/bin/sh\necho real");
  EXPECT_EQ(shell("chmod +x real/cc; ln -s \"$0/afl-cc\" cc; PATH=$PWD:$PWD/real AFL_CC=cc ./cc -v"),
            "real\n");
}

TEST_F(Wrapper, WorksFromAMovedTree) {
  expect_program(
      "mkdir 'a, b'; cp -a \"$0\" \"$0/../lib\" 'a, b'; AFL_PATH=/usr 'a, b'/bin/afl-cc main.c part.c");
}

TEST_F(Wrapper, ExplainsWhatItCannotDo) {
  write("old", "#!/bin/sh\necho Debian clang version 9.0.1");
  write("relay", "#!/bin/sh\nexec afl-cc \"$@\"");
  const std::pair<const char*, const char*> cases[] = {
      {"AFL_USE_ASAN=1 AFL_USE_MSAN=1 afl-cc main.c", "AFL_USE_ASAN and AFL_USE_MSAN"},
      {"AFL_CC=no-such-compiler afl-cc main.c", "Set AFL_CC"},
      {"AFL_CXX=$0/afl-c++ afl-c++ main.c", "this wrapper itself"},
      {"chmod +x relay; AFL_CC=./relay afl-cc main.c", "has run the wrapper again"},
      {"chmod +x old; AFL_CC=./old afl-cc main.c", "is clang 9, but Beagle was built for clang"},
      {"AFL_CC=./old afl-gcc main.c", "is clang, not GCC"},
      {"AFL_CC=gcc afl-cc main.c", "use afl-gcc"},
      {"AFL_USE_MSAN=1 afl-gcc main.c", "no such sanitizer"},
      {"echo main.c >list; AFL_LLVM_DENYLIST=list afl-gcc main.c", "cannot follow"},
      {"mkdir alone; cp \"$0/afl-cc\" alone; alone/afl-cc main.c", "AFL_PATH"},
  };
  for (const auto& [line, message] : cases) {
    const Finished finished = attempt(line);
    EXPECT_EQ(finished.status, 1) << line;
    EXPECT_THAT(finished.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace beagle::test
