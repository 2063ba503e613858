#include "tools/fuzz/options.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <sstream>

#include "base/rng.h"
#include "tests/support/commands.h"
#include "tools/cli/help.h"
#include "tools/cli/layout.h"
#include "tools/compare/options.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

FuzzOptions fuzz_options(const std::string& line) {
  return parse_fuzz_options(split_shell_line(line).value());
}

compare::Plan plan_of(const std::string& options) {
  return compare::parse_compare_options(split_shell_line("-i in -o out " + options + " -- ./t @@").value())
      .plan;
}

struct Refusal {
  const char* line;
  const char* message;
};

template <typename Parse>
void expect_refusals(Parse parse, std::initializer_list<Refusal> refusals) {
  for (const auto& [line, message] : refusals) {
    try {
      parse(line);
      ADD_FAILURE() << "accepted: " << line;
    } catch (const UserError& error) {
      EXPECT_THAT(error.what(), HasSubstr(message)) << line;
      EXPECT_NE(error.diagnosis().remedy, "") << line;
    }
  }
}

TEST(FuzzOptions, ReachTheCampaign) {
  const FuzzOptions options = fuzz_options(
      "-i in -o out -x a -x b@2 -f cur -t 50+ -m 2G --exec fork -V 9 -E 70 -s 3 -T name --fresh --classic -- "
      "./t -i @@");
  const CampaignOptions& campaign = options.campaign;
  EXPECT_EQ(campaign.seeds, "in");
  EXPECT_EQ(campaign.output, "out");
  EXPECT_THAT(campaign.dictionaries, ElementsAre("a", "b@2"));
  EXPECT_EQ(campaign.target.input_file, "cur");
  EXPECT_EQ(campaign.timeout, 50ms);
  EXPECT_EQ(campaign.target.memory_limit, 2ULL << 30);
  EXPECT_EQ(campaign.target.mode, ExecMode::kFork);
  EXPECT_EQ(campaign.max_time, 9s);
  EXPECT_EQ(campaign.max_runs, 70);
  EXPECT_EQ(campaign.random_seed, 3);
  EXPECT_EQ(campaign.banner, "name");
  EXPECT_TRUE(campaign.fresh && campaign.classic && options.schedulers.classic);
  EXPECT_THAT(campaign.target.command, ElementsAre("./t", "-i", "@@"));
}

TEST(FuzzOptions, ReachTheSchedulers) {
  const SchedulerOptions options = fuzz_options(
                                       "-i in -o out --mutation-scheduler m --seed-scheduler s --score max "
                                       "--selector lambda --lambda 0.25 "
                                       "-p coe -L 1.5 -D --darwin-parents 2 --darwin-children 7 t")
                                       .schedulers;
  EXPECT_EQ(options.mutation, "m");
  EXPECT_EQ(options.seed, "s");
  EXPECT_EQ(options.score, "max");
  EXPECT_EQ(options.selector, "lambda");
  EXPECT_EQ(options.lambda, 0.25);
  EXPECT_EQ(options.power_schedule, "coe");
  EXPECT_EQ(options.pacemaker_minutes, 1.5);
  EXPECT_EQ(options.deterministic, Deterministic::kAll);
  EXPECT_EQ(options.darwin_parents, 2);
  EXPECT_EQ(options.darwin_children, 7);
}

TEST(FuzzOptions, AreReadAsGetoptReadsThem) {
  const FuzzOptions options = fuzz_options("-i- -oout -dmnone --exec=spawn bin/t -V 5");
  EXPECT_FALSE(options.campaign.seeds);
  EXPECT_FALSE(options.campaign.target.memory_limit);
  EXPECT_FALSE(options.campaign.max_time);
  EXPECT_EQ(options.schedulers.deterministic, Deterministic::kNone);
  EXPECT_EQ(options.campaign.target.mode, ExecMode::kSpawn);
  EXPECT_EQ(options.campaign.banner, "t");
  EXPECT_THAT(options.campaign.target.command, ElementsAre("bin/t", "-V", "5"));
}

TEST(FuzzOptions, WinOverTheEnvironment) {
  ::setenv("AFL_NO_FORKSRV", "1", 1);
  EXPECT_EQ(fuzz_options("-i in -o out t").campaign.target.mode, ExecMode::kSpawn);
  EXPECT_EQ(fuzz_options("-i in -o out --exec fork t").campaign.target.mode, ExecMode::kFork);
  ::unsetenv("AFL_NO_FORKSRV");
}

TEST(FuzzOptions, MistakesAreExplained) {
  expect_refusals(fuzz_options, {{"", "-i SEEDS is missing"},
                                 {"-i in t", "-o OUT is missing"},
                                 {"t -i in -o out", "must come before the target"},
                                 {"-i in -o out", "No target"},
                                 {"-i in -o -- t", "-o needs a value"},
                                 {"-i in -i in", "-i is given twice"},
                                 {"--clasic", "Did you mean --classic?"},
                                 {"-fresh", "Did you mean --fresh?"},
                                 {"-dq", "Unknown option '-q'"},
                                 {"--fresh=yes", "takes no value"},
                                 {"--exec rewnd", "Did you mean rewind?"},
                                 {"-t 2", "from 5 to"},
                                 {"-t +", "milliseconds"},
                                 {"-m 1k", "at least 5 MB"},
                                 {"-m 99999999999999T", "no value for -m"},
                                 {"-V 0", "from 1"},
                                 {"-E -1", "whole number"},
                                 {"-s 18446744073709551616", "whole number"},
                                 {"--lambda nan", "a number"},
                                 {"--lambda 0,25", "decimal point"},
                                 {"-d -D", "contradict"},
                                 {"-M a -S b", "contradict"},
                                 {"-i in -o out -g 9 -G 8 t", "contradict"},
                                 {"-i in -o out -n -C t", "does not go with"},
                                 {"-S ../a", "a name of"},
                                 {"-S queue", "no folder of a campaign"},
                                 {"-O", "not available"},
                                 {"-i - -o out --fresh t", "contradict"},
                                 {"--\x1b[2J", "'--\\x1b[2J'"}});
}

TEST(CompareOptions, TestEachConfigurationAgainstTheFirstUnlessTestsAreDeclared) {
  const std::string three = "-E 5 --config a --config b=-d --config 'c=-T \"x y\"' --common --classic";
  const compare::Plan plan = plan_of(three);
  EXPECT_THAT(plan.configurations[2].options, ElementsAre("--classic", "-T", "x y"));
  EXPECT_THAT(plan.declared, ElementsAre(testing::FieldsAre(1, 0), testing::FieldsAre(2, 0)));
  EXPECT_THAT(plan_of(three + " --test b:c").declared, ElementsAre(testing::FieldsAre(1, 2)));
}

TEST(CompareOptions, PlaceholdersBecomeSingleShellWords) {
  compare::Plan plan = plan_of("-V 7 -s 10 --command 'x=f {seeds} {out}/a {seed} {seconds} ${HOME}'");
  plan.seeds = "/my {out}; seeds";
  plan.output = "/o";
  EXPECT_EQ(trial_command(plan, {0, 3}).back(), "f '/my {out}; seeds' /o/trials/x/3/out/a 12 7 ${HOME}");
}

TEST(CompareOptions, MistakesAreExplainedBeforeAnyTrial) {
  expect_refusals(plan_of, {{"--config a", "No budget"},
                            {"-V 1 -E 1", "contradict"},
                            {"-V 1", "nothing to compare"},
                            {"-V 1 -n 1001", "from 1 to 1000"},
                            {"-V 1 --config ../a", "a name of"},
                            {"-V 1 --config '--seed-scheduler afl'", "a name of"},
                            {"-V 1 --config a --config a", "Two configurations"},
                            {"-V 1 --config \"a=-T 'x\"", "Close the quotation"},
                            {"-V 1 --config a=--clasic", "In configuration 'a': Unknown option"},
                            {"-V 1 --config 'a=--seed-scheduler x'", "In configuration 'a'"},
                            {"-V 1 --config 'a=-s 4'", "-s cannot differ"},
                            {"-V 1 --config a=./other", "more than options"},
                            {"-V 1 --command a=true", "no {out}"},
                            {"-E 1 --command 'a=f {out}'", "does not fit the budget"},
                            {"-V 1 --command 'a=f {out} {runs}'", "does not fit the budget"},
                            {"-V 1 --config a --test a", "colon"},
                            {"-V 1 --config a --test a:b", "one of a"},
                            {"-V 1 --config a --test a:a", "two different"},
                            {"-V 1 --config a --config b --test a:b --test b:a", "each pair once"}});
}

void expect_documented(const CommandTable& table) {
  const std::string help = help_text(table);
  std::vector<Option> options = table.variables;
  for (const OptionGroup& group : table.groups)
    options.insert(options.end(), group.options.begin(), group.options.end());
  for (const Option& option : options) {
    if (option.hidden) continue;
    EXPECT_THAT(help, HasSubstr("\n  " + std::string{option.name}));
  }
  std::istringstream lines{help};
  for (std::string line; std::getline(lines, line);) EXPECT_LE(width_of(line), 80) << line;
}

TEST(Help, CoversEveryOption) {
  FuzzOptions fuzz;
  expect_documented(fuzz_table(fuzz));
  compare::CompareOptions comparison;
  expect_documented(compare_table(comparison));
  EXPECT_THAT(fuzz_options("--help").reply, Optional(HasSubstr("Usage: afl-fuzz")));
  EXPECT_THAT(fuzz_options("--version").reply, Optional(HasSubstr("afl-fuzz (Beagle) ")));
}

TEST(ShellLine, SplitsIntoTheWordsThatMadeIt) {
  constexpr std::string_view kAwkward = "a '\"\\$\t\n*";
  Rng rng{1};
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string> words(rng.below(4));
    for (std::string& word : words) {
      for (auto length = rng.below(5); length > 0; --length) word += kAwkward[rng.below(kAwkward.size())];
    }
    ASSERT_EQ(split_shell_line(shell_line(words)), words);
  }
  EXPECT_THAT(split_shell_line(R"( a\ b "c\"\d" )"), Optional(ElementsAre("a b", "c\"\\d")));
}

}  // namespace
}  // namespace beagle
