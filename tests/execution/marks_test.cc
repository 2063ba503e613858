// In a large map a looper reads only what the functions that ran have marked.

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/text.h"
#include "tests/execution/rig.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

/// Each of 330 functions has some 200 edges, and an input's bytes choose a few. A coroutine outlives the
/// runs.
std::string large_program() {
  static const TemporaryDirectory folder;
  static const std::string program = [] {
    std::string source = R"(#include <stdio.h>
      #include <ucontext.h>
      volatile int sink, given;
      static ucontext_t caller, callee;
      void coroutine(void) { for (;; swapcontext(&callee, &caller)) if (given == 'c') sink = 2; else sink = 3; }
      )";
    std::string table;
    for (int function = 0; function < 330; ++function) {
      source += format("static void f%d(int x) { switch (x) {", function);
      for (int value = 0; value < 200; ++value) source += format("case %d: sink = 1; break;", value);
      source += "} }\n";
      table += format("f%d,", function);
    }
    source += "static void (*const table[])(int) = {" + table + R"(};
      int main(int argc, char** argv) {
        static char stack[65536];
        getcontext(&callee);
        callee.uc_stack = (stack_t){stack, 0, sizeof stack};
        makecontext(&callee, coroutine, 0);
        while (__AFL_LOOP(100000)) {
          for (int byte; (byte = getchar()) != EOF; given = byte) table[byte * 97 % 330](byte);
          if (argc > 1) swapcontext(&caller, &callee);
        }
      })";
    write_text(folder.path() / "large.c", source);
    const Finished built =
        run({{tool("afl-cc"), "-O0", "-g0", folder.path() / "large.c", "-o", folder.path() / "large"}});
    EXPECT_EQ(built.status, 0) << built.output();
    return folder.path() / "large";
  }();
  return program;
}

TEST(Marks, ALargeMapGivesTheSameCoverageInEveryMode) {
  Rig forked{{large_program()}, ExecMode::kFork};
  Rig rewound{{large_program()}, ExecMode::kRewind};
  Rig looping{{large_program()}};
  ASSERT_GT(forked.executor->edge_count(), 1U << 16);
  static_cast<void>(looping.trace("a"));
  for (int run = 0; run < 100; ++run) {
    const std::string input{static_cast<char>(2 * run), static_cast<char>(199 - run)};
    const std::vector<Hit> whole = forked.trace(input);
    ASSERT_EQ(rewound.trace(input), whole) << run;
    ASSERT_EQ(looping.trace(input), whole) << run;
  }
}

TEST(Marks, CountsThatComeWithoutOneAreNotLost) {
  Rig looping{{large_program(), "with the coroutine"}};
  static_cast<void>(looping.trace("a"));
  const std::vector<Hit> whole = looping.trace("c");
  for (int run = 0; run < 40; ++run) ASSERT_EQ(looping.trace("c"), whole) << run;
}

}  // namespace
}  // namespace beagle::test
