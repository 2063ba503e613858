// --sandbox, against files, sockets and a process that are all the test's own.

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/un.h>

#include "base/error.h"
#include "base/files.h"
#include "engine/bugs/examiner.h"
#include "engine/execution/process/sandbox.h"
#include "tests/execution/rig.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

class Sandboxed : public testing::TestWithParam<ExecMode> {
 protected:
  void SetUp() override {
    try {
      Sandbox::require_support();
    } catch (const UserError& error) {
      GTEST_SKIP() << error.what();
    }
    write_text(file_, "mine");
  }

  static TargetOptions doing(const std::string& act, const std::string& place, bool sandbox = true) {
    return {.command = {build_target("trespasser.c", {"-O1"}), act, place, "@@"},
            .mode = GetParam(),
            .sandbox = sandbox};
  }

  /// And that it does work outside the sandbox.
  static void expect_refused(const std::string& act, const std::string& place) {
    EXPECT_EQ(Rig{doing(act, place)}.endings({"a", "b"}), "ok ok") << act;
    EXPECT_EQ(Rig{doing(act, place, false)}.endings({"a"}), "6") << act;
  }

  TemporaryDirectory folder_;
  std::string file_ = folder_.path() / "file";
};

TEST_P(Sandboxed, ChangesNoFileOutside) {
  EXPECT_EQ(Rig{doing("write_by_link", file_)}.endings({"a", "b"}), "ok ok");
  expect_refused("write", folder_.path() / "new");
  for (const char* act : {"write", "truncate", "rename", "chmod", "remove"}) expect_refused(act, file_);
}

TEST_P(Sandboxed, ReachesNoSocketAndSignalsNoOtherProcess) {
  const UniqueFd listener{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t size = sizeof address;
  ASSERT_EQ(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(::listen(listener.get(), 8), 0);
  ASSERT_EQ(::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  expect_refused("connect", std::to_string(ntohs(address.sin_port)));

  const UniqueFd receiver{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  sockaddr_un local{.sun_family = AF_UNIX, .sun_path = {}};
  (file_ + ".socket").copy(local.sun_path, sizeof local.sun_path - 1);
  ASSERT_EQ(::bind(receiver.get(), reinterpret_cast<sockaddr*>(&local), sizeof local), 0);
  expect_refused("send", local.sun_path);
  expect_refused("signal", std::to_string(::getpid()));
}

TEST_P(Sandboxed, EveryRunHasAnEmptyFolderAndFindsWhatTheCommandNames) {
  Rig rig{doing("litter", "none")};
  EXPECT_EQ(rig.endings({"a", "b", "c"}), "ok ok ok");
  EXPECT_EQ(rig.executor->confirm(as_bytes("a"), {}, kAmple)
                .value_or(RunResult{Outcome::kCrash, 0, false, 0, 0, {}})
                .outcome,
            Outcome::kOk);
  EXPECT_EQ(rig.endings({"a"}), "ok");
  EXPECT_EQ(rig.executor->mode(), GetParam());
  EXPECT_EQ(Rig{doing("miss", "README.md")}.endings({"a"}), "ok");
}

TEST_P(Sandboxed, StartsNoProgramWhileItsOptionsAreFuzzed) {
  TargetOptions options = doing("start", "/bin/sh");
  EXPECT_EQ(Rig{options}.endings({"a"}), "6");
  options.fuzz_options = true;
  EXPECT_EQ(Rig{options}.endings({"a"}), "ok");
}

TEST_P(Sandboxed, HoldsInReplays) {
  EXPECT_TRUE(Examiner(doing("remove", file_), {}).examine(as_bytes("a"), kAmple).clean());
  EXPECT_EQ(read_text(file_), "mine");
}

INSTANTIATE_TEST_SUITE_P(, Sandboxed, testing::Values(ExecMode::kRewind, ExecMode::kFork, ExecMode::kSpawn),
                         [](const auto& test) { return std::string{name_of(test.param)}; });

}  // namespace
}  // namespace beagle::test
