// What becomes of crashes, hangs and unstable coverage, also with the user's own mutators.

#include <thread>

#include "tests/engine/fake_target.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

using namespace testing;

class Finding : public FakeCampaign {
 protected:
  Finding() { add_seed("a", "hello"); }
};

TEST_F(Finding, OnlyCrashesWithNewCoverageCostAFreshProcess) {
  program = [](FakeRun& run) {
    if (run.input[0] == 'h') return;
    run.hit(1 + (run.input[0] & 1));
    run.crash();
  };
  const Status status = fuzz(5000);
  EXPECT_GT(status.total_crashes, 100U);
  EXPECT_EQ(files("crashes").size(), 2U);
  EXPECT_EQ(fresh_runs, 3U);
}

TEST_F(Finding, ACrashThatNeedsAnEarlierInputIsSavedWithIt) {
  persistent = true;
  program = [](FakeRun& run) {
    if (run.input[0] == 'i' && !run.earlier.empty() && run.earlier.back()[0] == 'j') run.crash();
  };
  scheduling.deterministic = Deterministic::kAll;
  const Status status = fuzz(2000);
  EXPECT_THAT(files("crashes"), IsEmpty());
  EXPECT_THAT(files("unconfirmed"), ElementsAre(Pair(EndsWith(",label:sequence"), StartsWith("i"))));
  EXPECT_THAT(files("sequences/id:000000"),
              ElementsAre(Pair("000000", StartsWith("j")), Pair("000001", StartsWith("i"))));
  EXPECT_EQ(status.sequence_crashes, 1U);
}

TEST_F(Finding, ACrashThatNeverRepeatsIsKeptApartAndHidesNoRealOne) {
  program = [&](FakeRun& run) {
    if (target_runs == 20 || (target_runs > 1000 && run.input[0] != 'h')) run.crash();
  };
  fuzz(5000);
  EXPECT_THAT(files("unconfirmed"),
              ElementsAre(Key(AllOf(StartsWith("id:000000,sig:06"), EndsWith(",label:unconfirmed")))));
  EXPECT_THAT(files("crashes"), SizeIs(1));
}

TEST_F(Finding, AFindThatCrashesAFreshProcessIsACrash) {
  persistent = true;
  program = [](FakeRun& run) {
    if (run.climb("i") && run.earlier.empty()) run.crash();
  };
  fuzz(2000);
  EXPECT_THAT(files("crashes"), ElementsAre(Pair(_, StartsWith("i"))));
  EXPECT_THAT(files("queue"), SizeIs(1));
}

TEST_F(Finding, ACrashInTheLastBatchBeforeAStopIsSaved) {
  program = [&](FakeRun& run) {
    if (run.input[0] != 'i') return;
    run.crash();
    stop = true;
  };
  fuzz(5000);
  EXPECT_EQ(reason, StopReason::kRequested);
  EXPECT_THAT(files("crashes"), SizeIs(1));
}

TEST_F(Finding, CoverageThatDoesNotRepeatIsMarkedUnstableOnce) {
  Rng noise{1};
  program = [&](FakeRun& run) {
    run.climb("i");
    for (std::uint32_t count = 1U << noise.below(8); count > 0; --count) run.hit(9);
    if (target_runs % 500 == 0) run.hit(10);
  };
  const Status status = fuzz(3000);
  EXPECT_EQ(status.edges_unstable, 2U);
  EXPECT_THAT(files("queue"), ElementsAre(_, Pair(EndsWith("+cov"), StartsWith("i"))));
  EXPECT_EQ(fresh_runs, 3U);
  EXPECT_EQ(stat("stability"), "50.00%");
}

TEST_F(Finding, ATimeoutIsAHangOnlyIfItRepeats) {
  program = [&](FakeRun& run) {
    if (target_runs == 20) run.hang();
    if (run.climb("j")) run.hang();
  };
  options.classic = true;
  const Status status = fuzz(3000);
  EXPECT_THAT(files("hangs"), ElementsAre(Pair(StartsWith("id:000000,src:000000,op:"), StartsWith("j"))));
  EXPECT_GE(status.total_timeouts, 2U);
}

/// Every first byte but the seed's times out, and all look alike until the longer run.
class SlowInputs : public Finding {
 protected:
  SlowInputs() {
    program = [this](FakeRun& run) {
      if (run.input[0] == 'h') return;
      run.hit(1);
      if (!run.patient) return run.hang();
      // The first confirmation takes all the time that confirmations may have.
      if (++confirmations == 1) std::this_thread::sleep_for(std::chrono::milliseconds{100});
      when_confirmed(run);
    };
  }

  int confirmations = 0;
  FakeProgram when_confirmed;
};

TEST_F(SlowInputs, DoNotHideAnEndlessOneOrASlowCrash) {
  when_confirmed = [&](FakeRun& run) {
    if (confirmations == 2) run.hang();
    if (confirmations == 3) run.crash();
  };
  const Status status = fuzz(3000);
  EXPECT_EQ(status.saved_hangs, 1U);
  EXPECT_EQ(status.saved_crashes, 1U);
  EXPECT_EQ(status.waiting_timeouts, 0U);
  EXPECT_THAT(files("timeouts"), IsEmpty());
}

TEST_F(SlowInputs, ThatStillWaitAtAStopAreSavedForTheResume) {
  when_confirmed = [](FakeRun&) {};
  const FakeProgram slow = program;
  program = [&](FakeRun& run) {
    slow(run);
    stop = files("timeouts").size() > 1;
  };
  const Status stopped = fuzz(3000);
  ASSERT_GT(stopped.waiting_timeouts, 1U);
  EXPECT_EQ(files("timeouts").size(), stopped.waiting_timeouts);

  stop = false;
  program = slow;
  when_confirmed = [](FakeRun& run) { run.crash(); };
  EXPECT_EQ(fuzz(0).saved_crashes, 1U);
  EXPECT_THAT(files("timeouts"), IsEmpty());
}

TEST_F(Finding, AnEntryWhoseMutantsTimeOutForgoesItsRuns) {
  add_seed("a", "1");
  add_seed("b", "!!!!!!!!");
  program = [](FakeRun& run) {
    if (run.input.size() < 8 || !run.input.starts_with("!") || run.input.find("!!") == std::string_view::npos)
      return;
    run.hit(1);
    if (run.input != "!!!!!!!!") run.hang();
  };
  options.timeout = std::chrono::seconds{1};
  options.trim = options.techniques.text = false;
  scheduling = {.seed = "afl", .deterministic = Deterministic::kNone};
  const std::uint64_t rationed = fuzz(10'000).total_timeouts;
  options.classic = options.fresh = true;
  EXPECT_GT(fuzz(10'000).total_timeouts, 2 * rationed);
}

/// Builds tests/targets/custom_mutator.c with a part of it switched on.
class Custom : public FakeCampaign {
 protected:
  Custom() { add_seed("a", "hello"); }

  std::filesystem::path library(const std::string& part) {
    std::filesystem::path path = scratch.path() / (part + ".so");
    const Finished built = run({{"clang", "-shared", "-fPIC", "-D" + part,
                                 source_path("tests/targets/custom_mutator.c"), "-o", path}});
    EXPECT_EQ(built.status, 0) << built.output();
    return path;
  }
};

TEST_F(Custom, ALibraryMutates) {
  program = [](FakeRun& run) {
    if (run.input == "helloMARZIPAN") run.crash();
  };
  options.libraries.mutators = library("FUZZ");
  options.custom_mutators_only = true;
  options.trim = false;
  const Status status = fuzz(1000);
  EXPECT_THAT(files("crashes"), ElementsAre(Key(EndsWith("op:custom"))));
  EXPECT_EQ(status.mutations, 0U);
}

TEST_F(Custom, TheRunLimitEndsACampaignWhoseMutatorGivesNothing) {
  add_seed("a", "x");
  options.libraries.mutators = library("FUZZ");
  options.custom_mutators_only = true;
  EXPECT_LT(fuzz(1000).runs, 20U);
  EXPECT_EQ(reason, StopReason::kRunLimit);
}

TEST_F(Custom, AHarnessMutates) {
  program = [](FakeRun& run) {
    if (run.input.ends_with("MARZIPAN")) run.crash();
  };
  harness_mutator = [](std::string_view input) { return std::string{input} + "MARZIPAN"; };
  fuzz(3000);
  EXPECT_THAT(files("crashes"), ElementsAre(Key(EndsWith("op:custom"))));
}

TEST_F(Custom, TheQueueKeepsInputsAsMadeAndCrashesKeepThemAsRun) {
  program = [](FakeRun& run) {
    EXPECT_THAT(std::string{run.input}, AllOf(StartsWith("<>"), Not(StartsWith("<>x"))));
    if (run.climb("<>id")) run.crash();
  };
  options.libraries.mutators = library("POST_PROCESS");
  options.libraries.post_processor = library("POST_LIBRARY");
  EXPECT_EQ(fuzz(6000).runs, target_runs);
  EXPECT_THAT(files("queue"), ElementsAre(Pair(_, StartsWith("h")), Pair(_, StartsWith("i"))));
  EXPECT_THAT(files("crashes"), ElementsAre(Pair(_, StartsWith("<>id"))));
  EXPECT_EQ(fuzz(1000).saved_crashes, 1U);
}

TEST_F(Custom, QueueHooksHearOfEveryEntryAndMaySkipIt) {
  add_seed("b", "skip");
  program = [](FakeRun& run) {
    if (run.input == "helloMARZIPAN") run.hit(1);
    if (run.input == "helloMARZIPANMARZIPAN") run.crash();
    EXPECT_NE(run.input, "skipMARZIPAN");
  };
  options.libraries.mutators = library("QUEUE");
  options.custom_mutators_only = true;
  options.trim = false;
  scheduling.seed = "afl";
  EXPECT_EQ(fuzz(1000).saved_crashes, 1U);
  EXPECT_THAT(messages, HasSubstr("does not call these hooks of"));
  EXPECT_THAT(messages, HasSubstr(": afl_custom_describe.\n"));
}

TEST_F(Custom, ALibraryThatCrashesIsNamedWithItsFunction) {
  options.libraries.mutators = library("CRASH");
  EXPECT_THAT(failure(5000),
              AllOf(HasSubstr("CRASH.so"), HasSubstr("afl_custom_fuzz_count() crashed: Segmentation fault")));
  EXPECT_THAT(files("queue"), SizeIs(1));
}

TEST_F(Custom, AnUnusableLibraryIsRefusedWithTheReason) {
  options.libraries.mutators = scratch.path() / "missing.so";
  EXPECT_THAT(failure(), AllOf(HasSubstr("missing.so"), HasSubstr("AFL_CUSTOM_MUTATOR_LIBRARY")));
  options.libraries.mutators = library("NOTHING");
  EXPECT_THAT(failure(), HasSubstr("neither afl_custom_fuzz() nor"));
  options.libraries.post_processor = options.libraries.mutators;
  options.libraries.mutators.clear();
  EXPECT_THAT(failure(), HasSubstr("no afl_postprocess()"));
}

}  // namespace
}  // namespace beagle::test
