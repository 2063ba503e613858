#include "tools/fuzz/screen.h"
#include "engine/bugs/replay_command.h"

#include <gmock/gmock.h>

#include <sstream>

#include "base/cores.h"
#include "base/files.h"
#include "tests/support/commands.h"
#include "tools/cli/layout.h"
#include "tools/fuzz/summary.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Status busy_campaign() {
  Status s;
  s.banner = "readelf";
  s.exec_mode = ExecMode::kRewind;
  s.mutation_scheduler = "darwin";
  s.now = 1000;
  s.last_find = 815;
  s.run_time = 2h + 5min;
  s.runs = 123'456'789;
  s.recent_runs_per_second = 34'202;
  s.edges_total = 8000;
  s.edges_found = 2000;
  s.edges_unstable = 20;
  s.saved_crashes = 2;
  s.total_crashes = 15'300;
  for (int i = 0; i < 17; ++i) {
    s.operators.push_back(
        {.name = "operator-" + std::to_string(i), .finds = 42, .recent_share = i == 16 ? 0.36 : 0.04});
  }
  return s;
}

TEST(Screen, ShowsTheModeTheFiguresAndEveryOperatorAt80By24) {
  const std::string screen = status_screen(busy_campaign(), {.shows_schedulers = true}, Terminal{});
  for (const char* part :
       {"readelf", "rewind mode", "2 h 05 min", "123,456,789", "34,202/s", "3 min 05 s ago", "2 (15.3k runs)",
        "2,000 (25.0%)", "99.0%", "Operator mix: darwin", "operator-0 "}) {
    EXPECT_THAT(screen, HasSubstr(part));
  }
  EXPECT_THAT(screen, ContainsRegex("operator-16 +#+ +36% +42"));
}

TEST(Screen, ShowsTheBugsTheTrendTheSanitizersAndOneAdvice) {
  Status status = busy_campaign();
  status.checked_runs = status.address_runs = 50'000;
  ScreenView view{.lists_bugs = true, .bugs = {20, "a lesser bug"}, .trend = {100, 500, 800, 800}};
  view.bugs.front() = "the worst bug";
  EXPECT_THAT(status_screen(status, view, Terminal{}),
              AllOf(ContainsRegex("20 bugs, worst first -+\n the worst bug"), HasSubstr("and 14 more"),
                    HasSubstr("_=## +700"), HasSubstr("address 50.0k"),
                    HasSubstr("Advice: Read the first bug's"), Not(HasSubstr("operator-"))));
  status.stalled_runs = 1;
  EXPECT_THAT(advice_for(status, view), HasSubstr("stalled"));
  status.checked_runs = 0;
  EXPECT_THAT(advice_for(status, view), HasSubstr("No sanitizer"));
}

TEST(Screen, KeepsTheMostChosenOperatorsWhenRowsAreShort) {
  EXPECT_THAT(status_screen(busy_campaign(), {.shows_schedulers = true}, {.rows = 16}),
              AllOf(HasSubstr("top 4"), HasSubstr("operator-16"), Not(HasSubstr("operator-9"))));
}

TEST(Screen, FitsEveryTerminalAndShowsANameOnlyAsText) {
  Status status = busy_campaign();
  status.banner = "\x1b[2J\n日本語" + std::string(200, 'x');
  status.runs = status.total_crashes = UINT64_MAX;
  for (const std::size_t columns : {1U, 2U, 3U, 10U, 27U, 40U, 79U, 80U, 300U}) {
    for (const std::size_t rows : {1U, 2U, 13U, 14U, 15U, 24U, 90U}) {
      const Terminal terminal{.utf8 = rows % 2 == 0, .columns = columns, .rows = rows};
      std::istringstream screen{status_screen(status,
                                              {.bugs = {rows, std::string(300, 'b')},
                                               .trend = {1, 5, 9},
                                               .message = std::string(400, 'm'),
                                               .shows_schedulers = columns % 2 == 0},
                                              terminal)};
      std::size_t count = 0;
      for (std::string line; std::getline(screen, line); ++count) {
        ASSERT_LT(width_of(line), columns) << line;
        ASSERT_THAT(line, Not(HasSubstr("\x1b")));
      }
      ASSERT_LE(count, rows);
    }
  }
}

TEST(Layout, FiguresRollOverToTheNextUnit) {
  EXPECT_EQ(abbreviated(9999), "9999");
  EXPECT_EQ(abbreviated(10'000), "10.0k");
  EXPECT_EQ(abbreviated(999'999), "1.00M");
  EXPECT_EQ(with_commas(999), "999");
  EXPECT_EQ(with_commas(1'000'000), "1,000,000");
  EXPECT_EQ(duration_text(59s), "59 s");
  EXPECT_EQ(duration_text(60s), "1 min 00 s");
  EXPECT_EQ(duration_text(49h), "2 d 1 h");
  EXPECT_EQ(duration_text(-5s), "0 s");
}

TEST(Summary, ReplayCommandDeliversTheInputAsTheCampaignDid) {
  const TemporaryDirectory folder;
  const std::filesystem::path input = folder.path() / "it's $(a) crash";
  test::write_text(input, "payload");
  for (const TargetOptions& target : {
           TargetOptions{{"cat", "@@"}, {}, {}, {}},
           TargetOptions{{"dd", "if=@@", "status=none"}, {}, 500U << 20, {}},
           TargetOptions{{"cat"}, {}, {}, {}},
           TargetOptions{{"cat", "fixed name"}, "fixed name", {}, {}},
       }) {
    const std::string line = replay_command(target, input);
    EXPECT_EQ(test::run({{"sh", "-c", line}, folder.path()}).output(), "payload") << line;
  }
}

TEST(Summary, DoesNotSayNoCrashesWhileUnconfirmedOnesAreSaved) {
  CampaignOptions options;
  options.output = "out";
  JobResult result;
  EXPECT_THAT(closing_summary(options, result, {}), HasSubstr("No crashes"));
  result.campaign.status.unconfirmed_crashes = 1;
  EXPECT_THAT(closing_summary(options, result, {}),
              AllOf(Not(HasSubstr("No crashes")), HasSubstr("out/unconfirmed")));
}

TEST(Cores, AClaimedCoreIsNotGivenOutAgain) {
  const std::vector<Core> first = claim_free_cores(1);
  if (first.empty() || !first.front().claim) GTEST_SKIP() << "no core on this machine is free to claim";
  for (const Core& core : claim_free_cores(SIZE_MAX)) EXPECT_NE(core.number, first.front().number);
}

}  // namespace
}  // namespace beagle
