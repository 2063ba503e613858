// -Q on the real qemu-user.

#include <gmock/gmock.h>

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "engine/execution/native/target.h"
#include "engine/execution/process/vital_signs.h"
#include "engine/execution/qemu/guest_file.h"
#include "tests/execution/rig.h"
#include "tests/support/other_libc.h"
#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kArmRoot[] = "/usr/aarch64-linux-gnu";

/// Compiles tests/targets/`source` with no instrumentation and strips it, once for each set of flags.
std::string build_guest(const std::string& source, const std::string& flags = "") {
  static const TemporaryDirectory folder;
  static std::map<std::string, std::string> built;
  const auto [entry, added] = built.try_emplace(source + flags, folder.path() / std::to_string(built.size()));
  if (!added) return entry->second;
  const Finished compiler = run({{"sh", "-c", R"(clang -s "$1" -o "$2" )" + flags, "sh",
                                  source_path("tests/targets") / source, entry->second}});
  if (compiler.status != 0) throw std::runtime_error{compiler.output()};
  return entry->second;
}

/// Without GCC's start-up files, which would need a far larger package.
std::string arm_flags() {
  const std::string root = kArmRoot;
  return "--target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -pie -fPIE -isystem " + root + "/include -L" +
         root + "/lib " + root + "/lib/Scrt1.o -lc";
}

TargetOptions emulated(std::vector<std::string> command, std::optional<ExecMode> mode = {}) {
  return {.command = std::move(command),
          .mode = mode,
          .emulated = true,
          .environment = {std::string{"QEMU_LD_PREFIX="} + kArmRoot}};
}

struct Guest {
  const char* name;
  std::string flags;
  ExecMode mode;
};

void PrintTo(const Guest& guest, std::ostream* out) { *out << guest.name; }  // NOLINT(*-identifier-naming)

class Qemu : public ::testing::TestWithParam<Guest> {};

TEST_P(Qemu, FindsAPlantedCrashInAStrippedProgram) {
  // Two steps away take thousands of runs, which is too slow where each process translates its code anew.
  const Workspace work{"planted.c", GetParam().mode == ExecMode::kRewind ? "BTF" : "BUF"};
  fs::copy_file(build_guest("planted.c", GetParam().flags), work / "guest");
  const Finished fuzzer =
      work.shell(std::string{"QEMU_LD_PREFIX="} + kArmRoot +
                 " AFL_BENCH_UNTIL_CRASH=1 afl-fuzz -QD -i seeds -o out -s 1 -t 5000 -E 20000 ./guest @@");
  ASSERT_EQ(fuzzer.status, 0) << fuzzer.output();
  const auto crashes = work.saved("out/crashes");
  ASSERT_FALSE(crashes.empty()) << fuzzer.output();
  EXPECT_THAT(crashes.begin()->second, ::testing::ContainsRegex("^(BUG|NIL)"));
  EXPECT_EQ(work.statistic("exec_mode"), name_of(GetParam().mode));
  EXPECT_EQ(work.statistic("stability"), "100.00%");
}

TEST_P(Qemu, ShowsEachStepTowardsTheCrashAsNew) {
  Rig rig{emulated({build_guest("planted.c", GetParam().flags), "@@"})};
  std::string novelties;
  for (const char* input : {"xxx", "xyz", "Bxx", "Byz", "BUx", "BUz"}) {
    const RunResult result = rig.run({input})[0];
    novelties += result.novel ? 'y' : 'n';
    rig.seen.add(result.trace);
  }
  EXPECT_EQ(novelties, "ynynyn");
}

TEST_P(Qemu, TellsAHangFromACrash) {
  Rig rig{emulated({build_guest("endings.c", GetParam().flags)})};
  EXPECT_EQ(rig.endings({"x", "a", "c", "u", "x"}), "ok 6 11 11 ok");
  EXPECT_EQ(rig.endings({"h", "z"}, 50ms), "timeout timeout");
  EXPECT_EQ(rig.endings({"s", "x"}), "11 ok");
  EXPECT_EQ(rig.executor->mode(), GetParam().mode) << rig.notices;
}

INSTANTIATE_TEST_SUITE_P(Guests, Qemu,
                         ::testing::Values(Guest{"pie", "-pie -fPIE", ExecMode::kRewind},
                                           Guest{"fixed", "-no-pie", ExecMode::kRewind},
                                           Guest{"static", "-static", ExecMode::kFork},
                                           Guest{"aarch64", arm_flags(), ExecMode::kFork}),
                         [](const auto& test) { return test.param.name; });

TEST(QemuCoverage, IsTheSameWhenRewoundAndForkedAndCountsHits) {
  for (const bool libraries : {false, true}) {
    TargetOptions options = emulated({build_guest("endings.c", "-pie -fPIE")});
    options.cover_libraries = libraries;
    Rig rewound{options};
    options.mode = ExecMode::kFork;
    Rig forked{options};
    // The first round is cold and meets each page and system call for the first time.
    for (int round = 0; round < 3; ++round) {
      for (const std::string input : {"x", "o\x01", "r\x01", "e", "a", "c"}) {
        EXPECT_EQ(rewound.trace(input), forked.trace(input)) << input << round << libraries;
      }
    }
    EXPECT_EQ(rewound.executor->mode(), ExecMode::kRewind) << rewound.notices;
    EXPECT_EQ(rewound.notices, "");
    const auto hot = [](Hit hit) { return bucket_of(hit) == 128; };
    EXPECT_TRUE(std::ranges::any_of(forked.trace("r\x02"), hot));
    EXPECT_EQ(forked.trace("x").size() > 40, libraries);
  }
}

TEST(QemuRewind, UndoesWhatANativeRewindDoes) {
  for (const char* habit : {"counter", "leak_memory", "leak_descriptors", "inherited_offset", "locale",
                            "exit_handler", "environment", "folder", "rounding", "timer", "handlers",
                            "survive_fault", "rare_thread", "rare_child", "map_input", "rewrite_input"}) {
    Rig rig{emulated({build_guest("awkward.c", "-O1 -pthread -lm"), habit, "@@"})};
    std::vector<std::string> inputs;
    std::string expected;
    for (int index = 0; index < 200; ++index) {
      const bool planted = index % 50 == 49;
      inputs.push_back(std::string{planted ? "BUG" : "abc"} + static_cast<char>(index % 64));
      expected += std::string{index == 0 ? "" : " "} + (planted ? "11" : "ok");
    }
    EXPECT_EQ(rig.endings(inputs), expected) << habit;
    EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << habit << rig.notices;
  }
}

TEST(QemuRewind, GivesWayToForkForChildren) {
  Rig rig{emulated({build_guest("awkward.c", "-O1 -pthread -lm"), "child", "@@"})};
  rig.run(std::vector<std::string>(70, "abcd"));
  EXPECT_EQ(rig.endings({"abcd", "BUGd"}), "ok 11");
  EXPECT_EQ(rig.executor->mode(), ExecMode::kFork);
  EXPECT_THAT(rig.notices, HasSubstr("because it starts threads or processes"));
}

TEST(QemuRewind, DoesNotSwellWhenEachRunMapsMemory) {
  Rig rig{emulated({build_guest("endings.c", "-pie -fPIE")})};
  // QEMU 7.2 keeps over a megabyte for each of these.
  for (const RunResult& result : rig.run(std::vector<std::string>(100, "m\xff"))) {
    ASSERT_EQ(result.outcome, Outcome::kOk);
  }
  EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << rig.notices;
  for (const pid_t process : descendants()) EXPECT_LT(memory_use(process).resident_bytes, 64U << 20);
}

TEST(QemuLimits, LeaveOutWhatQemuItselfNeeds) {
  for (const ExecMode mode : {ExecMode::kRewind, ExecMode::kFork, ExecMode::kSpawn}) {
    TargetOptions options = emulated({build_guest("endings.c", "-pie -fPIE")}, mode);
    options.memory_limit = 50U << 20;
    EXPECT_EQ(Rig{options}.endings({"x", "m\x28", "m\xc8", "x"}), "ok ok 11 ok") << name_of(mode);
  }
}

TEST(QemuShim, SparesEachChildWhatAnEarlierOneTranslated) {
  const TargetOptions options = emulated({build_guest("planted.c", "-pie -fPIE"), "@@"});
  const SeenCoverage seen;
  Target target{options, inspect_target(options), seen, {}};
  target.start(wire::ForkPoint::kBeforeMain, wire::LooperKind::kNone);
  const auto translating = [&] {
    EXPECT_EQ(target.run_fresh(as_bytes("xyz"), kAmple).value().outcome, Outcome::kOk);
    return target.translation_allowance();
  };
  const std::chrono::nanoseconds cold = translating();
  EXPECT_LT(translating(), cold / 4);
}

TEST(QemuShim, HidesFromTheGuestAndKeepsItsPreloads) {
  TargetOptions options = emulated({"sh", "-c", R"(test "$LD_PRELOAD" = libm.so.6 || kill -ABRT $$)"});
  EXPECT_EQ(Rig{options}.endings({"x"}), "6");
  options.environment.emplace_back("LD_PRELOAD=libm.so.6");
  EXPECT_EQ(Rig{options}.endings({"x", "x"}), "ok ok");
}

TEST(QemuShim, GivesWayToThePluginInAProgramThatNeverCallsLibcsStart) {
  Rig rig{emulated({build_guest("bare_start.c", "-nostartfiles")})};
  EXPECT_EQ(rig.endings({"x", "!", "x"}), "ok 6 ok");
  EXPECT_EQ(rig.executor->mode(), ExecMode::kFork);
}

TEST(QemuShim, GivesWayToSpawnForThreadsBeforeMain) {
  Rig rig{emulated({build_guest("start_up.c", "-pthread"), "thread"})};
  EXPECT_EQ(rig.endings({"x", "!"}), "ok 6");
  EXPECT_THAT(rig.notices, HasSubstr("in spawn mode, which is slower, because it starts threads"));
}

TEST(QemuCommands, EachRunsTheTargetAndTriageGroupsByBlock) {
  const Workspace work{"planted.c", "xy"};
  fs::copy_file(build_guest("two_aborts.c"), work / "guest");
  const Finished finished = work.shell(R"(set -e
    mkdir crashes; for text in A1 A22 B1 B22 N1 N22; do printf $text >crashes/$text; done
    afl-triage -Q crashes -o out -- ./guest @@ || true
    afl-triage crashes -o out >again || true
    afl-report out
    afl-showmap -Q -o map -- ./guest seeds/seed; test -s map
    afl-tmin -Q -i crashes/A22 -o small -- ./guest @@
    printf xz >seeds/same
    afl-cmin -Q -i seeds -o fewer -- ./guest @@
    afl-analyze -Q -i seeds/seed -- ./guest @@
    afl-compare -Q -i fewer -o race -E 20 -n 1 --config default -- ./guest @@
    ls out/bugs | wc -l >count; ls fewer >kept; ls >files)");
  ASSERT_EQ(finished.status, 0) << finished.output();
  EXPECT_EQ(read_text(work / "count"), "3\n");
  EXPECT_THAT(read_text(work / "again"), HasSubstr("Replayed 6 inputs; 0 ended normally"));
  EXPECT_THAT(read_text(work / "out/bugs.json"), HasSubstr("&& qemu-x86_64 ./guest out/bugs/"));
  EXPECT_EQ(read_text(work / "small"), "A");
  EXPECT_THAT(read_text(work / "kept"), ::testing::AnyOf("seed\n", "same\n"));
  EXPECT_THAT(read_text(work / "files"), Not(HasSubstr("core")));
}

TEST(QemuCommands, NameWhatIsWrongAndWhatWorks) {
  const Workspace work{"planted.c", "BUS"};
  fs::copy_file(build_guest("planted.c", "-pie -fPIE"), work / "guest");
  fs::copy_file(build_guest("planted.c", arm_flags()), work / "arm");
  const auto refusal = [&](const std::string& line) {
    const Finished finished = work.shell(line);
    EXPECT_NE(finished.status, 0) << line;
    return finished.err;
  };
  EXPECT_THAT(refusal("afl-fuzz -i seeds -o out ./guest"), HasSubstr("-Q"));
  EXPECT_THAT(refusal("afl-fuzz -Q -i seeds -o out ./target"), HasSubstr("Leave out -Q"));
  EXPECT_THAT(refusal("afl-fuzz -Q -n -i seeds -o out ./guest"), HasSubstr("Leave out -n"));
  EXPECT_THAT(refusal("PATH=$BIN afl-fuzz -Q -i seeds -o out ./arm"), HasSubstr("needs qemu-aarch64"));
  // All that a build without plugins shows is that its help lacks the option.
  write_text(work / "old/qemu-x86_64", "#!/bin/sh\necho '-cpu model   QEMU_CPU   select CPU'\n");
  EXPECT_THAT(refusal("chmod +x old/*; PATH=$BIN:old afl-fuzz -Q -i seeds -o out ./guest"),
              HasSubstr("cannot load plugins"));
  if (!fs::exists(GuestFile::read(work / "arm").loader)) {
    EXPECT_THAT(refusal("QEMU_LD_PREFIX=seeds afl-fuzz -Q -i seeds -o out ./arm"),
                HasSubstr("Set QEMU_LD_PREFIX"));
  }
}

TEST(GuestFile, NamesTheQemuForEachWidthAndByteOrder) {
  const TemporaryDirectory folder;
  const auto architecture = [&](char width, char order, const std::string& machine) {
    write_text(folder.path() / "elf", std::string{"\177ELF"} + width + order + std::string(12, '\0') +
                                          machine + std::string(44, '\0'));
    return GuestFile::read(folder.path() / "elf").architecture;
  };
  EXPECT_EQ(architecture(1, 1, {3, 0}), "i386");
  EXPECT_EQ(architecture(1, 2, {0, 8}), "mips");
  EXPECT_EQ(architecture(2, 1, {8, 0}), "mips64el");
  EXPECT_EQ(architecture(2, 1, {21, 0}), "ppc64le");
  EXPECT_THROW(architecture(1, 1, {62, 0}), UserError);
  EXPECT_THROW(architecture(2, 1, ""), UserError);
}

class QemuOnNewerLibc : public ::testing::TestWithParam<const char*> {};

TEST_P(QemuOnNewerLibc, RewindsAProgramThatPrints) {
  const OtherLibc libc{GetParam()};
  if (!libc.problem.empty()) GTEST_SKIP() << libc.problem;
  Rig rig{emulated({build_guest("awkward.c", "-O1 -pthread -lm '" + libc.link_flag + "'"), "print", "@@"})};
  const std::vector<std::string> inputs(300, "xxxx");
  rig.run(inputs);
  const RewindLosses learning = rig.executor->rewind_losses();
  rig.run(inputs);
  EXPECT_EQ(rig.endings({"xxxx", "BUGx", "xxxx"}), "ok 11 ok");
  EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << rig.notices;
  EXPECT_EQ(rig.executor->rewind_losses().abandoned_runs, learning.abandoned_runs);
  EXPECT_LT(rig.executor->rewind_losses().trapped_calls, learning.trapped_calls + 20);
}

INSTANTIATE_TEST_SUITE_P(Debian, QemuOnNewerLibc, ::testing::Values("trixie", "sid"),
                         [](const auto& test) { return test.param; });

// The real QEMU, given a plugin of a version that it lacks in place of Beagle's.
TEST(QemuVersion, ARefusedPluginIsExplained) {
  const TemporaryDirectory folder;
  const std::string root = folder.path();
  write_text(root + "/plugin.c", "int qemu_plugin_version = 99; int qemu_plugin_install() { return 0; }");
  ASSERT_EQ(run({{"clang", "-shared", "plugin.c", "-o", "plugin.so"}, root}).status, 0);
  const std::string real = run({{"sh", "-c", "printf %s $(command -v qemu-x86_64)"}}).out;
  write_text(root + "/qemu-x86_64", "#!/bin/sh\n[ \"$1\" = -plugin ] && shift 2 && set -- -plugin " + root +
                                        "/plugin.so \"$@\"\nexec " + real + " \"$@\"\n");
  fs::permissions(root + "/qemu-x86_64", fs::perms::owner_all);
  const Finished showmap =
      run({{tool("afl-showmap"), "-Q", "-o", "map", "--", "/bin/true"}, root, {{"PATH", root}}});
  EXPECT_NE(showmap.status, 0);
  EXPECT_THAT(showmap.output(), HasSubstr("refuses Beagle's plugin"));
  EXPECT_THAT(showmap.output(), HasSubstr("QEMU 7.2 to 10"));
}

}  // namespace
}  // namespace beagle::test
