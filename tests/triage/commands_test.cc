// Triage and the report, through the real commands on real programs.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "base/coprocess.h"
#include "base/json.h"
#include "engine/bugs/evidence.h"
#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;
using Strings = std::vector<std::string>;

const std::string kParser = "buggy_parser.c";

/// "WORD:LINE" for each line of the parser that ends in `// MARK WORD`.
Strings marked(const std::string& mark) {
  Strings found;
  const std::string source = read_text(source_path("tests/targets/" + kParser));
  int number = 0;
  for (const std::string_view line : lines_of(source)) {
    ++number;
    if (const std::size_t at = line.find("  // " + mark); at != std::string_view::npos) {
      found.push_back(std::string{line.substr(std::min(at + mark.size() + 6, line.size()))} + ":" +
                      std::to_string(number));
    }
  }
  return found;
}

Strings planted(bool sanitised) {
  Strings bugs = marked("BUG");
  if (!sanitised) std::erase_if(bugs, [](const std::string& bug) { return bug.starts_with("heap-"); });
  return bugs;
}

class Triage : public testing::Test {
 protected:
  std::string shell(const std::string& script, int status = 0) {
    const Finished finished = work_.shell(script);
    EXPECT_EQ(finished.status, status) << script << "\n" << finished.output();
    return finished.output();
  }

  void use(const std::filesystem::path& program, const std::string& name = "target") {
    std::filesystem::remove(work_ / name);
    std::filesystem::copy_file(program, work_ / name);
  }

  Json json(const std::string& path) { return Json::parse(read_text(work_ / path)).value_or(Json{}); }

  /// "KIND:VALUE" for each open bug, with the value from its location.
  Strings bugs(const std::string& folder = "out", const std::string& key = "line") {
    Strings found;
    const Json list = json(folder + "/bugs.json");
    for (const Json& bug : list["bugs"].items()) {
      const Json& value = bug["location"][key];
      if (bug["status"].text() != "open") continue;
      found.push_back(bug["kind"].text() + ":" +
                      (key == "line" ? std::to_string(value.number()) : value.text()));
    }
    return found;
  }

  /// Each planted bug by four paths, after a harmless record.
  void write_crashes() {
    int number = 0;
    for (const std::string record : {"sW", "fU", "mD", "mN", "vA", "vB", "vC", "lL"}) {
      for (const char* path : {"", "x", "r", "(("}) {
        write_text(work_ / "found" / std::to_string(++number), "va" + (path + record) + "sa");
      }
    }
  }

  void write_inputs(const std::string& choices) {
    for (const char choice : choices) write_text(work_ / "found" / std::to_string(choice), {choice, 'z'});
  }

  static std::filesystem::path sanitised(const std::string& source) {
    return build_target(source, {}, {{"AFL_USE_ASAN", "1"}});
  }

  Workspace work_{kParser, "safamavalaxsa(rmab)"};
  /// A bit away from each bug, so that few runs find them all.
  const std::string near_seed_ = "printf 'sVfTmEmOv@vblM' > seeds/seed; ";
};

TEST_F(Triage, ACampaignGivesExactlyThePlantedBugsAndAResumeRepeatsNone) {
  const std::string fuzz = "afl-fuzz -i seeds -o out -s 1 -D -E 6000 --fail-on-crash -- ./target @@";
  EXPECT_THAT(shell(near_seed_ + fuzz, 2),
              AllOf(HasSubstr("6 bugs"), HasSubstr("in scale at buggy_parser.c:"), HasSubstr("no sanitizer"),
                    HasSubstr("afl-report out")));
  EXPECT_THAT(bugs(), UnorderedElementsAreArray(planted(false)));
  const Json list = json("out/bugs.json");
  for (const Json& bug : list["bugs"].items()) {
    EXPECT_EQ(read_text(work_ / "out" / bug["input"].text()).size(), 2U) << bug.dump();
    EXPECT_EQ(bug["reproduced"].number(), bug["tries"].number());
    shell("cd /; " + bug["command"].text(), 128 + static_cast<int>(bug["signal"].number()));
  }
  EXPECT_THAT(shell(fuzz, 2), Not(HasSubstr("\nBug ")));
  EXPECT_THAT(bugs(), UnorderedElementsAreArray(planted(false)));
}

TEST_F(Triage, ASanitisedCampaignGivesThemAllWithTheWorstFirst) {
  use(sanitised(kParser));
  shell(near_seed_ +
        "ASAN_OPTIONS=log_path=elsewhere:color=always afl-fuzz -i seeds -o out -s 1 -D -E 1500 -- ./target");
  ASSERT_THAT(bugs(), UnorderedElementsAreArray(planted(true)));
  const Json worst = json("out/bugs.json")["bugs"].items().front();
  EXPECT_EQ(worst["severity"].text(), "high");
  EXPECT_THAT(read_text(work_ / "out" / worst["report"].text()),
              AllOf(HasSubstr("WRITE of size 1"), HasSubstr("allocated by"), HasSubstr("#0 store at"),
                    Not(HasSubstr("\x1b"))));
}

TEST_F(Triage, LeavesTheQueueAndTheCrashesAsTheyWouldBe) {
  shell(near_seed_ +
        "afl-fuzz -i seeds -o out -s 3 -E 4000 -t 1000 -- ./target @@ && "
        "afl-fuzz -i seeds -o plain -s 3 -E 4000 -t 1000 --no-triage -- ./target @@");
  EXPECT_THAT(bugs(), Not(testing::IsEmpty()));
  EXPECT_EQ(work_.saved("out/queue"), work_.saved("plain/queue"));
  EXPECT_EQ(work_.saved("out/crashes"), work_.saved("plain/crashes"));
}

TEST_F(Triage, ASeedThatCrashesIsABugEvenIfItIsTheOnlyOne) {
  const std::string fuzz =
      "printf mN > seeds/seed; afl-fuzz -i seeds -o out -E 1 --fail-on-crash -- ./target";
  EXPECT_THAT(shell(fuzz, 2), HasSubstr("null-dereference in scale"));
}

TEST_F(Triage, GroupsEveryPathToABugAndSaysWhatAFixRemoved) {
  write_crashes();
  EXPECT_THAT(shell("afl-triage found -o out -- ./target @@"), HasSubstr("32 inputs; 8 ended normally"));
  EXPECT_THAT(bugs(), UnorderedElementsAreArray(planted(false)));

  use(build_target(kParser, {"-DFIXED"}));
  EXPECT_THAT(shell("afl-triage found -o out"),
              AllOf(HasSubstr("gone    division-by-zero"), HasSubstr("gone    null-d")));
  EXPECT_EQ(bugs().size(), 4U);
}

TEST_F(Triage, ASecondBuildFindsWhatOnlyASanitizerSees) {
  write_crashes();
  use(sanitised(kParser), "checked");
  shell("afl-triage -i found -o out --sanitized ./checked -- ./target");
  EXPECT_THAT(bugs(), UnorderedElementsAreArray(planted(true)));
}

TEST_F(Triage, GroupsWithoutTheSymbolizerOrDebugInformationAndSaysSo) {
  write_crashes();
  use(build_target(kParser, {"-O0", "-g0"}), "bare");
  use(build_target(kParser, {"-O0", "-g0", "-s"}), "stripped");
  use(build_target(kParser, {"-O0"}));
  const Strings by_function{"division-by-zero:scale",  "null-dereference:scale", "abort:check", "abort:check",
                            "assertion-failure:check", "stack-overflow:follow"};
  EXPECT_THAT(shell("LLVM_SYMBOLIZER_PATH=/missing afl-triage found -o out -- ./target"),
              HasSubstr("llvm-symbolizer is missing"));
  EXPECT_THAT(bugs("out", "function"), UnorderedElementsAreArray(by_function));
  EXPECT_THAT(shell("afl-triage found -o b -- ./bare; cat b/bugs/*/report.txt"),
              HasSubstr("Note        'bare' has no debug information"));
  EXPECT_THAT(bugs("b", "function"), UnorderedElementsAreArray(by_function));
  EXPECT_THAT(shell("afl-triage found -o s -- ./stripped"),
              AllOf(HasSubstr("6 bugs"), HasSubstr("no debug information")));
}

TEST_F(Triage, PlacesHangsHoardsBadCallsAndSharedExits) {
  use(build_target("odd_faults.c"));
  write_inputs("HMC12[{F");
  shell("afl-triage found -o out -t 100 --rss-limit 50 -- ./target");
  EXPECT_THAT(bugs("out", "function"),
              UnorderedElementsAre("hang:spin", "out-of-memory:hoard", "null-dereference:main", "abort:main",
                                   "abort:main", testing::StartsWith("stack-overflow:"), "trap:main"));
  EXPECT_THAT(shell("cat out/bugs/*/report.txt"),
              testing::ContainsRegex("Reproduces  [1-5] of (10|[6-9]) runs"));
}

TEST_F(Triage, FindsLeaksOnlyOnRequest) {
  use(sanitised("odd_faults.c"));
  shell("printf L > seeds/seed; afl-fuzz -i seeds -o out -E 1 --fail-on-crash -- ./target");
  shell("afl-fuzz -i seeds -o out -E 1 --fail-on-crash --detect-leaks -- ./target", 2);
  EXPECT_THAT(bugs("out", "function"), ElementsAre("memory-leak:forget"));
}

TEST_F(Triage, KnownBugsPassTheGateAndAreLeftOutOfSarif) {
  write_text(work_ / "found/a", "mN");
  write_text(work_ / "found/b", "vA");
  const std::string gate =
      "afl-triage found -o out --fail-on-crash --known-bugs known --sarif ci/log -- ./target";
  shell("echo 'null-* in scale  # On the list.' > known; " + gate + " > summary", 2);
  const Json results = json("ci/log")["runs"].items().at(0)["results"];
  ASSERT_EQ(results.items().size(), 1U);
  const Json rule = json("ci/log")["runs"].items().at(0)["tool"]["driver"]["rules"].items().at(0);
  EXPECT_EQ(results.items()[0]["ruleId"].text(), "abort");
  EXPECT_EQ(rule["id"].text(), "abort");
  EXPECT_EQ(rule["properties"]["security-severity"].text(), "2.0");
  for (const char* part : {"shortDescription", "fullDescription", "help"})
    EXPECT_NE(rule[part]["text"].text(), "");
  shell("grep abort summary >> known; " + gate);
  EXPECT_THAT(shell("echo nonsense >> known; " + gate, 1), HasSubstr("line 3 of 'known'"));
}

TEST_F(Triage, AdvisesOnLibrariesAndStability) {
  shell(
      "echo 'int f(void) { return 0; }' | cc -x c -shared - -o libplain.so && rm target && printf W > "
      "seeds/seed && "
      "afl-cc \"$SOURCE/tests/targets/odd_faults.c\" -Wl,--no-as-needed -L. -lplain '-Wl,-rpath,$ORIGIN' -o "
      "target");
  EXPECT_THAT(shell("AFL_DISABLE_TRIM=1 afl-fuzz -i seeds -o out -E 300 --classic --no-triage -- ./target"),
              AllOf(HasSubstr("No instrumentation in libplain.so,"),
                    testing::ContainsRegex("different paths in [a-z, ]*waver")));
}

TEST_F(Triage, TheReportMarksLinesAndStaysTextInABrowser) {
  ASSERT_TRUE(find_program("chromium")) << "'make test' installs it.";
  const std::string name = "<img src=x>'\"$(touch run)\x1b[2J";
  write_text(work_ / (name + ".c"), read_text(source_path("tests/targets/" + kParser)));
  const std::string output = shell(
      "source=$(ls ./*.c); afl-cc \"$source\" -o \"${source%.c}\" && printf mN > seeds/crash && "
      "afl-fuzz -i seeds -o out -s 1 -E 3000 -d --sarif log -- \"${source%.c}\" @@ && cd seeds && afl-report "
      "../out && "
      "afl-plot ../out ../plots");
  EXPECT_THAT(output, AllOf(HasSubstr("behind <img src=x>"), Not(HasSubstr("\x1b"))));
  shell(json("out/bugs.json")["bugs"].items().at(0)["command"].text(), 128 + SIGSEGV);
  EXPECT_FALSE(std::filesystem::exists(work_ / "run"));
  EXPECT_THAT(json("log").dump(),
              HasSubstr("\"uri\": \"%3Cimg%20src%3Dx%3E%27%22%24%28touch%20run%29%1B%5B2J.c\""));
  EXPECT_THAT(read_text(work_ / "plots/index.html"), HasSubstr("<polyline"));

  const std::string lcov = read_text(work_ / "out/coverage.info");
  for (const std::string& line : marked("UNREACHED")) EXPECT_THAT(lcov, HasSubstr("DA" + line + ",0\n"));
  EXPECT_THAT(lcov, testing::ContainsRegex("DA" + marked("REACHED").at(0) + ",[1-9]"));
  EXPECT_THAT(lcov, HasSubstr("FNDA:0,never_called\n"));

  const Finished browser = work_.shell(
      "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
      "--disable-component-update --disable-sync '--host-resolver-rules=MAP * ~NOTFOUND' "
      "--user-data-dir=profile "
      "$([ $(id -u) = 0 ] && echo --no-sandbox) --dump-dom \"file://$PWD/out/report.html\"");
  EXPECT_THAT(browser.out,
              AllOf(HasSubstr("<h1>Fuzzing &lt;img src=x&gt;"), HasSubstr("&lt;script&gt;document.title"),
                    HasSubstr("&lt;/pre&gt;&lt;img src=x onerror"), HasSubstr("<polygon class=\"layer\""),
                    HasSubstr("href=\"#f0-" + marked("GUARD").at(0).substr(1)), Not(HasSubstr("<img")),
                    Not(HasSubstr("<script"))))
      << browser.err;
}

TEST_F(Triage, MistakesGetAnErrorAndLoseNothing) {
  EXPECT_THAT(shell("afl-triage nowhere -- ./target", 1), HasSubstr("Cannot find 'nowhere'"));
  EXPECT_THAT(shell("afl-triage seeds -- ./nothing", 1), HasSubstr("'./nothing'"));
  EXPECT_THAT(shell("afl-report seeds", 1), HasSubstr("no campaign"));
  EXPECT_THAT(shell("afl-plot seeds", 1), HasSubstr("nothing to plot"));
  write_text(work_ / "out/bugs.json", "{\"version\": 99}");
  EXPECT_THAT(shell("afl-triage seeds -o out -- ./target", 1), HasSubstr("newer version"));
  write_text(work_ / "out/bugs.json", "{\"version\": 1, \"bu");
  EXPECT_THAT(shell("afl-report out"), HasSubstr("damaged"));
  shell("afl-triage seeds -o out -- ./target && afl-report out");
}

}  // namespace
}  // namespace beagle::test
