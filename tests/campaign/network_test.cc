// --network, on a server that the tests start themselves.

#include <gmock/gmock.h>

#include <csignal>

#include "base/error.h"
#include "engine/execution/process/sandbox.h"
#include "engine/mutation/messages.h"
#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

using namespace testing;

constexpr const char* kLogin = "HELLO\n~~next~~\nLOGIN guest\n~~next~~\r\n";

TEST(Messages, AreWhatLiesBetweenSeparators) {
  const auto split = [](std::string_view input) {
    std::vector<std::string> texts;
    for (const ByteView message : messages_in(as_bytes(input))) texts.emplace_back(as_text(message));
    return texts;
  };
  EXPECT_THAT(split("plain\n"), ElementsAre("plain\n"));
  EXPECT_THAT(split("a\r\n~~next~~\r\nb~~next~~\n~~next~~\nc~~next~~ d~~next~~"),
              ElementsAre("a\r\n", "b", "c~~next~~ d~~next~~"));
  EXPECT_EQ(as_text(input_with(messages_in(as_bytes("a~~next~~\r\nb")))), "a~~next~~\nb");
}

class Network : public TestWithParam<const char*> {
 protected:
  void SetUp() override {
    try {
      Sandbox::require_support();
    } catch (const UserError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  Workspace work_{"server.c", "HELLO\n"};
};

TEST_P(Network, EveryKindOfServerGetsItsMessagesRewoundAndForked) {
  const std::string bug = std::string{kLogin} + "OPEN\n~~next~~\nPURGE\n";
  for (const char* mode : {"rewind", "fork"}) {
    const auto status_of = [&](const std::string& input) {
      write_text(work_ / "input", input);
      const Finished run =
          work_.shell(std::string{"SLOW_LOGIN=1 afl-showmap --network -t 5000 -A input -o map --exec "} +
                      mode + " -- ./target " + GetParam() + " 1");
      EXPECT_THAT(run.err, Not(HasSubstr("slower"))) << mode;
      return run.status;
    };
    EXPECT_EQ(status_of(kLogin), 0) << mode;
    EXPECT_EQ(status_of(bug), 2) << mode;
  }
}

INSTANTIATE_TEST_SUITE_P(, Network,
                         Values("blocking", "nonblocking", "poll", "select", "epoll", "udp", "unix",
                                "threads", "forking", "stream"),
                         [](const auto& test) { return test.param; });

TEST_F(Network, ABugFourMessagesDeepIsFoundToldAndCrashesTheRealServer) {
  const Finished fuzzed =
      work_.shell("afl-fuzz --network -i seeds -o out -s 1 -E 40000 --sanitizers none -- ./target unix 1");
  EXPECT_THAT(fuzzed.output(), AllOf(HasSubstr("Fuzzing unix:server.socket"), HasSubstr("in rewind mode"),
                                     HasSubstr("1 bug, ")));
  EXPECT_EQ(work_.shell("cat out/bugs/*/input").out,
            "HELLO~~next~~\nLOGIN guest~~next~~\nOPEN~~next~~\nPURGE");
  EXPECT_THAT(work_.shell("cat out/bugs/*/report.txt").out, HasSubstr("> HELLO\n< ok\\n\n> LOGIN guest\n"));
  const Finished replayed =
      work_.shell(work_.shell("grep -hA1 'To reproduce' out/bugs/*/report.txt | tail -1").out);
  EXPECT_EQ(replayed.status, 128 + SIGABRT);
  EXPECT_THAT(replayed.err, HasSubstr("> PURGE"));
  EXPECT_FALSE(std::filesystem::exists(work_ / "server.socket")) << "nothing was really bound";
  EXPECT_THAT(work_.shell("afl-cmin -i out -o small -- ./target unix 1 && afl-triage out").output(),
              AllOf(HasSubstr("Kept "), HasSubstr("abort in answer")));

  const Finished sent = work_.shell(
      "timeout 20 ./target unix 1 & while [ ! -S server.socket ]; do sleep 0.01; done; sleep 0.05; "
      "afl-send -i seeds/* --to unix:server.socket; echo $?; afl-send -i out/bugs/*/input --to "
      "unix:server.socket; echo $?; wait $!");
  EXPECT_THAT(sent.out, AllOf(HasSubstr("< ok\\x0a\n0\n"), EndsWith("is gone.\n2\n")));
  EXPECT_EQ(sent.status, 128 + SIGABRT);
}

TEST_F(Network, ThreadsAreRewoundAndAClosedConnectionIsMadeAgain) {
  write_text(work_ / "seeds/crash", std::string{kLogin} + "Q~~next~~\nOPEN\n~~next~~\nPURGE\n");
  const Finished fuzzed =
      work_.shell("afl-fuzz --network -i seeds -o out -s 1 -E 3000 --sanitizers none -- ./target threads 1");
  EXPECT_THAT(fuzzed.output(), AllOf(HasSubstr("in rewind mode"), HasSubstr("abort in answer")));
  EXPECT_EQ(work_.statistic("abandoned_runs"), "0");
}

TEST_F(Network, AStartUpThatWritesAFileStillRunsOnceAndTheClockStands) {
  const Finished fuzzed = work_.shell(
      "PID_FILE=pid afl-fuzz --network -i seeds -o out -s 1 -E 500 -t 10 --no-triage -- ./target udp 1");
  EXPECT_THAT(fuzzed.output(), HasSubstr("/s in rewind mode"));
  EXPECT_LT(std::stoi(work_.statistic("total_tmouts")), 10);
  EXPECT_EQ(work_.statistic("total_crashes"), "0");
}

TEST_F(Network, ADaemonClosesAllAndKeepsItsSpoolButNotItsMail) {
  const Finished fuzzed =
      work_.shell("SPOOL=1 afl-fuzz --network -i seeds -o out -s 1 -E 1500 --no-triage -- ./target unix 1");
  EXPECT_THAT(fuzzed.output(), AllOf(HasSubstr("Fuzzing unix:/"), HasSubstr("/s in rewind mode")));
  EXPECT_GT(std::stoi(work_.statistic("corpus_count")), 1);
  EXPECT_EQ(work_.statistic("total_crashes"), "0");

  for (const std::string name : {"D1", "D2", "D3", "D4"}) write_text(work_ / "deleters" / name, name);
  const Finished deleted = work_.shell(
      "SPOOL=1 afl-showmap --network -i deleters -o maps -- ./target unix 1 && cat maps/* | sort | uniq -c | "
      "awk '{ print $1 }' | sort -u");
  EXPECT_THAT(deleted.out, AnyOf("4\n", EndsWith(".\n4\n"))) << "each run has what start-up made";
}

TEST_F(Network, TheUserChoosesAmongPortsAndHearsWhyThereIsNone) {
  const auto output = [&](const std::string& rest) {
    return work_.shell("afl-fuzz -i seeds -o out --fresh -E 10 --sanitizers none " + rest).output();
  };
  EXPECT_THAT(output("--port 8 -- ./target both 7"),
              HasSubstr("Fuzzing udp:8, which is emulated. It also listens on tcp:7;"));
  EXPECT_THAT(output("--port 9 -- ./target both 7"), HasSubstr("It listens on tcp:7, udp:8, and not on '9'"));
  EXPECT_THAT(output("--network -- ./target"), HasSubstr("It ended before it waited on a socket"));
  EXPECT_THAT(output("--network -- ./target udp @@"), HasSubstr("Leave out @@"));
}

}  // namespace
}  // namespace beagle::test
