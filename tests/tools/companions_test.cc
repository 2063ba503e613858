#include <gmock/gmock.h>

#include <set>

#include "base/rng.h"
#include "engine/corpus/cover.h"
#include "tests/support/workspace.h"
#include "tools/plot/whole_history.h"

// afl-showmap, afl-cmin, afl-tmin, afl-analyze, afl-whatsup and afl-gotcpu, through the real commands.
namespace beagle::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

std::string record(const std::string& text) {
  return std::string{"REC."} + static_cast<char>(text.size() >> 8) + static_cast<char>(text.size()) + text;
}

class Companions : public testing::Test {
 protected:
  std::string out(const std::string& line, int status = 0) {
    const Finished finished = work_.shell(line);
    EXPECT_EQ(finished.status, status) << line << "\n" << finished.output();
    return finished.out;
  }

  std::string shrunk(const std::string& input, const std::string& options = "") {
    write_text(work_ / "big", input);
    out("afl-tmin -i big -o small " + options + " ./target");
    return read_text(work_ / "small");
  }

  Workspace work_{"record.c", record("11111xy")};
};

TEST_F(Companions, EveryToolAppliesPostProcessingButNotToFindings) {
  // It puts ">" in front, which spoils the record.
  out(R"(clang -shared -fPIC -DPOST_PROCESS "$SOURCE/tests/targets/custom_mutator.c" -o post.so
         mkdir -p two c/queue c/crashes; cp seeds/seed two/a; cp seeds/seed c/crashes/a; printf 'REX.12345678' >two/b
         { printf '>'; cat seeds/seed; } >as-run)");
  const std::string post = "AFL_CUSTOM_MUTATOR_LIBRARY=./post.so ";
  const std::string plain = out("afl-showmap -q -o - -A seeds/seed ./target");
  const std::string processed = out("afl-showmap -q -o - -A as-run ./target");
  ASSERT_NE(plain, processed);
  EXPECT_EQ(out(post + "afl-showmap -q -o - -A seeds/seed ./target"), processed);
  EXPECT_EQ(out(post + "afl-showmap -q -i seeds -o maps ./target; cat maps/seed"), processed);
  EXPECT_EQ(out(post + "afl-showmap -q -o - -A c/crashes/a ./target"), plain);
  EXPECT_EQ(out("afl-cmin -i two -o both ./target >/dev/null; ls both | wc -l"), "2\n");
  EXPECT_EQ(out(post + "afl-cmin -i two -o one ./target >/dev/null; ls one | wc -l"), "1\n");
  EXPECT_THAT(out(post + "afl-tmin -i seeds/seed -o small ./target >/dev/null; cat small"),
              Not(HasSubstr("REC.")));
}

TEST_F(Companions, ShowmapWritesAflsFormats) {
  const std::string map = out("afl-showmap -q -o - ./target <seeds/seed");
  EXPECT_THAT(map, AllOf(MatchesRegex("([0-9]{6}:[1-8]\n)+"), HasSubstr(":4\n"), Not(HasSubstr(":5\n"))));
  EXPECT_EQ(out("cat seeds/seed | afl-showmap -o map ./target >/dev/null; cat map"), map);
  EXPECT_EQ(out("afl-showmap -i seeds -o maps -q ./target; cat maps/seed"), map);
  EXPECT_THAT(out("afl-showmap -qr -o - -A seeds/seed ./target"), HasSubstr(":5\n"));
  EXPECT_THAT(out("afl-showmap -qe -o - -A seeds/seed ./target"), MatchesRegex("([0-9]{6}:1\n)+"));
  EXPECT_EQ(out("afl-showmap -Z -o - -A seeds/seed ./target"), out("awk -F : '{ print $2 ($1 + 0) }' map"));
  EXPECT_EQ(out(R"(afl-showmap -qb -o - -A seeds/seed ./target | od -An -v -tu1 -w1 |
                   awk '$1 { printf "%06d:%.0f\n", NR - 1, log($1) / log(2) + 1 }')"),
            map);
}

TEST_F(Companions, ShowmapTellsTimeoutsAndCrashesByItsStatus) {
  EXPECT_NE(out("echo nonsense | afl-showmap -qo - ./target"), "");
  out("echo REC...H | afl-showmap -qo - -t 50 ./target", 1);
  EXPECT_NE(out("echo REC...A | afl-showmap -qo - ./target", 2), "");
  EXPECT_EQ(out("echo REC...A | afl-showmap -Zo - ./target", 2), "");
  EXPECT_NE(out("echo REC...A | AFL_CMIN_CRASHES_ONLY=1 afl-showmap -Zo - ./target", 2), "");
}

TEST_F(Companions, ShowmapSparesItsInputsAndALoopsList) {
  out("afl-showmap -i seeds -o seeds ./target", 1);
  EXPECT_EQ(read_text(work_ / "seeds/seed"), record("11111xy"));
  EXPECT_EQ(out("seq 3 | while read -r n; do afl-showmap -qo map ./target seeds/seed; echo $n; done"),
            "1\n2\n3\n");
}

TEST_F(Companions, ShowmapGivesAHarnessTheFileNamedOrPiped) {
  std::filesystem::create_symlink(build_target("planted_harness.c", {"-fsanitize=fuzzer"}),
                                  work_ / "harness");
  out("printf BUG >bug; afl-showmap -qo map ./harness bug", 2);
  out("printf BUG | afl-showmap -omap -mnone ./harness -", 2);
}

TEST_F(Companions, CminKeepsExactlyTheCoverageOfItsInput) {
  for (std::size_t i = 0; i < 60; ++i) {
    write_text(work_ / "seeds" / std::to_string(i % 2) / std::to_string(i),
               record(std::string(i % 10, '1') + std::string(i / 3, 'x')));
  }
  const auto pairs_of = [&](const std::string& folder) {
    return out("rm -rf maps; afl-showmap -q -i " + folder +
               " -o maps ./target; find maps -type f | xargs sort -u");
  };
  const std::string all = pairs_of("seeds");
  write_text(work_ / "seeds/crash", record("A"));
  write_text(work_ / "seeds/huge", std::string(2 << 20, 'x'));
  EXPECT_THAT(out("afl-cmin -i seeds -o few ./target"),
              AllOf(ContainsRegex("Kept 1?[0-9] of 62 "), HasSubstr("Left out 1 ")));
  EXPECT_EQ(pairs_of("few"), all);
  EXPECT_EQ(out("afl-showmap -qC -i few -o - ./target | cut -d : -f 1"),
            out("find maps -type f | xargs cut -d : -f 1 | sort -u"));
  EXPECT_EQ(out("afl-cmin -C -i seeds -o crashing ./target >/dev/null; ls crashing"), "crash\n");
  out("afl-cmin -i seeds -o few ./target", 1);
  EXPECT_THAT(out("afl-cmin -i seeds -o few --merge ./target"), HasSubstr("Added 0 of 62 "));
}

TEST_F(Companions, CminMergesSeveralCorporaIntoOneAndReplacesNothing) {
  write_text(work_ / "kept/same", record("1"));
  write_text(work_ / "one/same", record("11"));
  write_text(work_ / "one/old", record("1"));
  write_text(work_ / "two/same", record("11111"));
  EXPECT_THAT(out("afl-cmin -i one -i two -o kept --merge ./target"),
              HasSubstr("Added 2 of 3 inputs to the 1 in kept"));
  EXPECT_EQ(read_text(work_ / "kept/same"), record("1"));
  EXPECT_EQ(out("cat kept/* | wc -c"), out("cat kept/same one/same two/same | wc -c"));
}

TEST(Cover, HasEveryPairAndNoInputThatItCouldDoWithout) {
  Rng rng{1};
  for (int round = 0; round < 200; ++round) {
    Cover cover;
    std::vector<std::vector<Hit>> traces(rng.below(30));
    std::set<Hit> all;
    for (std::size_t i = 0; i < traces.size(); ++i) {
      for (std::uint32_t edge = 0; edge < 12; ++edge) {
        if (rng.coin()) traces[i].push_back(make_hit(edge, rng.coin() ? 1 : 128));
      }
      all.insert(traces[i].begin(), traces[i].end());
      cover.add(i, traces[i]);
    }
    std::multiset<Hit> kept;
    for (const std::size_t i : cover.choose()) kept.insert(traces[i].begin(), traces[i].end());
    ASSERT_EQ(std::set<Hit>(kept.begin(), kept.end()), all);
    for (const std::size_t i : cover.choose()) {
      ASSERT_TRUE(
          std::any_of(traces[i].begin(), traces[i].end(), [&](Hit hit) { return kept.count(hit) == 1; }));
    }
  }
}

TEST_F(Companions, TminKeepsTheSameBugThoughAnotherHasItsSignal) {
  const std::string padding(40, 'x');
  EXPECT_EQ(shrunk("REC..." + padding + "B" + padding + "A" + padding), "REC000A");
  EXPECT_EQ(shrunk("REC..." + padding + "A" + padding + "B" + padding), "REC000A");
  EXPECT_EQ(shrunk("REC..." + padding + "B"), "REC000B");
}

TEST_F(Companions, TminKeepsCoverageAnExitCodeOrAHang) {
  EXPECT_EQ(shrunk(record("x1y")), record("010").replace(3, 1, "0"));
  EXPECT_EQ(shrunk("REC...and a wrong length", "-x"), "REC000");
  EXPECT_EQ(shrunk("REC...xH", "-H -t 100"), "REC000H");
  out("afl-tmin -i big -o small -t 50 ./target", 1);
  write_text(work_ / "big", record("x1y"));
  out("afl-showmap -qb -o mask -A big ./target");
  EXPECT_EQ(shrunk(record("x1y"), "-B mask").size(), 9);
}

TEST_F(Companions, AnalyzeTellsMagicFromLengthFromPadding) {
  write_text(work_ / "seeds/seed", record("xyz"));
  EXPECT_THAT(out("afl-analyze -i seeds/seed ./target"),
              AllOf(ContainsRegex(" 0 +3  magic value +REC\n"), ContainsRegex(" 3 +1  no effect +\\.\n"),
                    ContainsRegex(" 4 +2  length "), ContainsRegex(" 6 +3  no effect +xyz\n")));
}

TEST_F(Companions, WhatsupAddsUpLivingCampaignsInEitherSpelling) {
  write_text(work_ / "sync/classic/fuzzer_stats",
             "fuzzer_pid        : " + std::to_string(::getpid()) +
                 "\nexecs_done        : 70\nunique_crashes    : 2\nafl_banner        : \x1b[2J$(x)\n");
  out("afl-fuzz -i seeds -o sync -S ours -E 5 -t 1000 ./target");
  EXPECT_THAT(
      out("afl-whatsup sync"),
      AllOf(HasSubstr("Fuzzers alive : 1\n"), HasSubstr("Dead or remote : 1 "),
            HasSubstr("Total execs : 70\n"), HasSubstr("Crashes saved : 2\n"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(out("afl-whatsup -sd sync"),
              AllOf(Not(HasSubstr("Total execs : 70\n")), Not(HasSubstr("classic"))));
  EXPECT_THAT(out("afl-whatsup -m sync/ours"), HasSubstr("sync/ours (ours): not running"));
  out("afl-whatsup nowhere", 1);
}

TEST_F(Companions, WhatsupJudgesOtherHostsByTheirWritingAndNotByIdsOrClocks) {
  const auto instance = [&](const std::string& name, pid_t pid) {
    write_text(work_ / "sync" / name / ".state/owner", std::to_string(pid) + "\nfar.invalid\n");
    // Its clock says 1970.
    write_text(work_ / "sync" / name / "fuzzer_stats",
               "last_update : 9000\nlast_find : 1800\nexecs_per_sec : 5\n"
               "fuzzer_pid : " +
                   std::to_string(pid) + "\n");
  };
  instance("busy", INT32_MAX);
  instance("silent", ::getpid());
  EXPECT_THAT(
      out("touch -d '3630 seconds ago' sync/silent/fuzzer_stats; afl-whatsup sync; ls -A sync | xargs"),
      AllOf(ContainsRegex("busy \\(\\) on far.invalid: 5 runs/s[^/]*last find 2 h 0"),
            ContainsRegex("silent [^/]*not running[^/]*last find 3 h 0"), HasSubstr("Fuzzers alive : 1\n"),
            HasSubstr("\nbusy silent\n")));
}

TEST_F(Companions, WhatsupKnowsAtOnceThatAnInstanceElsewhereHasStopped) {
  EXPECT_EQ(out(R"sh(set -e; afl-fuzz -i seeds -o sync -S far -t 1000 ./target >/dev/null &
      trap 'kill $! 2>/dev/null || true' EXIT
      alive() { afl-whatsup -s sync | sed -n 's/.*alive : //p'; }
      await test -e sync/far/fuzzer_stats; printf '%s\nfar.invalid\n' $! >sync/far/.state/owner
      alive; kill $!; wait $!; alive)sh"),
            "1\n0\n");
}

TEST(WholeHistory, PlacesInstancesByTheFileServersClock) {
  const TemporaryDirectory out;
  const auto now = std::filesystem::file_time_type::clock::now();
  const auto instance = [&](const char* name, int first_row, int ended, int edges) {
    const std::filesystem::path file = out.path() / name / "plot_data";
    const auto row = [&](int time) {
      return std::to_string(time) + ", 0, 0, 7, 0, 0, 1%, 2, 0, 0, 100, 1000, " + std::to_string(edges) +
             "\n";
    };
    write_text(file, row(first_row) + row(first_row + 10));
    std::filesystem::last_write_time(file, now + std::chrono::seconds{ended});
    return History::read(file.parent_path());
  };
  // The first two overlap for five seconds, though their clocks are far apart. The third comes an hour later.
  const History whole =
      whole_history(std::vector{instance("a", 1'700'000'000, 10, 30), instance("b", 1'600'000'000, 15, 40),
                                instance("c", 1'700'000'000, 3600, 35)});
  const auto at = [](const Series& series, double seconds) {
    return std::ranges::lower_bound(series.points, seconds, {}, &Series::Point::seconds)->value;
  };
  EXPECT_NEAR(whole.seconds, 25, 0.01);
  EXPECT_EQ(whole.runs, 3000);
  EXPECT_THAT((std::vector{at(whole.speed, 2), at(whole.speed, 7), at(whole.speed, 12), at(whole.speed, 20)}),
              testing::ElementsAre(100, 200, 100, 100));
  EXPECT_THAT(
      (std::vector{at(whole.edges, 2), at(whole.edges, 20), at(whole.queue, 20), at(whole.crashes, 20)}),
      testing::ElementsAre(30, 40, 7, 6));
}

TEST(Instances, ToolsShowEachBugAndRunEachInputOnce) {
  const Workspace work{"planted.c", "xxxx"};
  const auto out = [&](const std::string& line, int status = 0) {
    const Finished finished = work.shell(line);
    EXPECT_EQ(finished.status, status) << line << "\n" << finished.output();
    return finished.out;
  };
  out(R"sh(set -e; afl-cc -g -O0 "$SOURCE/tests/targets/planted.c" -o program
      instance() {
        afl-fuzz -i seeds -o out/$1 -E 1 -t 1000 ./program
        for crash in "${@:2}"; do printf $crash >out/$1/crashes/id:$crash; done
        afl-triage out/$1
      }
      instance b BUG; instance c BUGS NIL
      mkdir -p out/a/queue out/a/crashes; echo ./another-build >out/a/cmdline
      printf BUGGY >out/a/crashes/id:0; printf harmless >out/a/crashes/id:1
      for name in a b c; do printf NIx >out/$name/queue/id:000009; done)sh");
  const auto both_bugs = AllOf(HasSubstr("2 bugs"), ContainsRegex("abort in main[^\n]*\\(in out/b/bugs\\)"),
                               ContainsRegex("null-dereference in main[^\n]*\\(in out/c/bugs\\)"),
                               HasSubstr("Not looked at yet: 2 crashes"));
  EXPECT_THAT(out("afl-whatsup out"), AllOf(both_bugs, HasSubstr("Distinct bugs : 2\n")));
  EXPECT_THAT(out("afl-report out"), AllOf(both_bugs, HasSubstr("3 instances made ")));
  // The seed, "NIx" and the two bugs' inputs.
  EXPECT_THAT(read_text(work / "out/report.html"),
              AllOf(HasSubstr("From 4 inputs"), HasSubstr("<td>c</td>")));
  EXPECT_THAT(read_text(work / "out/coverage.info"),
              AllOf(HasSubstr("DA:18,1\n"), HasSubstr("FNDA:4,main\n")));
  EXPECT_THAT(out("afl-plot out && cat out/plot/index.html"), HasSubstr("All 3 instances"));

  EXPECT_THAT(
      out("afl-triage out >/dev/null && afl-report out --fail-on-crash", 2),
      AllOf(HasSubstr("2 bugs, with each one's input and report in out/bugs"), Not(HasSubstr("Not looked"))));
  EXPECT_THAT(out("afl-triage out -- /bin/true >/dev/null; afl-report out --fail-on-crash", 2),
              ContainsRegex("[Nn]ot checked"));
  EXPECT_THAT(out("echo damaged >out/b/bugs.json; afl-whatsup -s out 2>&1"),
              AllOf(HasSubstr("Warning: Cannot read 'out/b/bugs.json'"), HasSubstr("Total execs")));
}

TEST(Instances, ALoneCampaignDoesNotHideThoseThatJoinedIt) {
  const Workspace work{"planted.c", "xxxx"};
  const Finished finished = work.shell(R"sh(set -e
      fuzz() { afl-fuzz -i seeds -o out -E 1 -t 1000 "$@" ./target; }
      fuzz >/dev/null; fuzz -S late; printf BUG >out/late/crashes/id:000000,sig:06; fuzz -S late >/dev/null
      mkdir -p out/copy/crashes; printf NIL >out/copy/crashes/id:000000,sig:11
      afl-whatsup out; afl-report out --fail-on-crash || echo "report $?"
      sed -i 's/"module": *"[^"]*"/"module": ""/' out/late/bugs.json
      afl-report out --sarif log >/dev/null; cat log
      afl-triage out --fail-on-crash || echo "triage $?")sh");
  EXPECT_EQ(finished.status, 0) << finished.output();
  EXPECT_THAT(finished.out,
              AllOf(HasSubstr("Next: afl-report out for"), HasSubstr("Dead or remote : 2 "),
                    HasSubstr("Distinct bugs : 1\n"), HasSubstr("report 2\n"), HasSubstr("triage 2\n"),
                    ContainsRegex("\"out/late/bugs/[0-9a-f]+/input\""), Not(HasSubstr("null-dereference"))));
}

TEST(Instances, WhatTheParentOfWorkersHasLookedAtIsNotLeftOver) {
  const Workspace work{"planted.c", "xxxx"};
  for (const std::string name : {"", "named"}) {
    const Finished finished = work.shell("name=" + name + R"sh(; set -e; rm -rf out
        fuzz() { afl-fuzz -j 2 ${name:+-S $name} -i seeds -o out -E 2 -t 1000 ./target >/dev/null; }
        fuzz; cd out/*worker2/crashes; printf BUG >id:000000,sig:06; printf BUGS >id:000001,sig:06; cd ../../..
        fuzz; afl-whatsup out/; afl-report out)sh");
    EXPECT_EQ(finished.status, 0) << finished.output();
    EXPECT_THAT(finished.out, AllOf(HasSubstr("Distinct bugs : 1\n"), HasSubstr("2 instances made"),
                                    Not(HasSubstr("Not looked at"))));
  }
}

TEST_F(Companions, GotcpuSeesABusyCore) {
  const std::string script = R"sh(taskset -pc "$(taskset -pc $$ | grep -oE '[0-9]+$')" $$ >/dev/null
      for _ in 1 2 3 4; do timeout 20 sh -c 'while :; do :; done' & done
      afl-gotcpu; status=$?; kill $(jobs -p); wait; exit $status)sh";
  EXPECT_THAT(out(script, 2), HasSubstr("Every core is busy"));
}

TEST_F(Companions, InstallMakesATreeThatWorksAloneAndUninstallRemovesIt) {
  const std::string script = R"sh(set -e; here=$PWD; build=$(dirname "${BIN%/}"); cd "$SOURCE"
      scripts/install.sh install "$here/first" "$build" $(cd "$build" && find bin lib include ! -type d)
      cd "$here"; mv first moved; PATH=$here/moved/bin:$PATH; demo=moved/share/beagle/demo
      afl-cc $demo/settings.c -o settings; afl-fuzz -i $demo/seeds -o out -E 100 ./settings
      grep -qF 'seed\-scheduler' moved/share/man/man1/afl-fuzz.1
      . moved/share/bash-completion/completions/afl-fuzz
      _beagle_fuzz afl-fuzz re --exec; echo "[${COMPREPLY[*]}]"
      touch moved/bin/mine; "$SOURCE/scripts/install.sh" uninstall moved
      echo "left: $(find moved ! -type d).")sh";
  EXPECT_THAT(out(script), AllOf(HasSubstr("Stopped at the run limit"), HasSubstr("[rewind]"),
                                 HasSubstr("left: moved/bin/mine.")));
}

TEST_F(Companions, InstallNeverReplacesAnotherFuzzersCommand) {
  write_text(work_ / "taken/bin/afl-fuzz", "AFL's");
  const Finished finished = work_.shell(R"sh(here=$PWD; cd "$SOURCE"
      scripts/install.sh install "$here/taken" "$(dirname "${BIN%/}")" bin/afl-fuzz)sh");
  EXPECT_THAT(finished, testing::FieldsAre(1, "", HasSubstr("is not Beagle's")));
  EXPECT_EQ(read_text(work_ / "taken/bin/afl-fuzz"), "AFL's");
}

}  // namespace
}  // namespace beagle::test
