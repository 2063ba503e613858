// Seeds, the output folder, resuming, and what happens when storage fails.

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "base/text_file.h"
#include "engine/storage/file_names.h"
#include "engine/storage/output_folder.h"
#include "engine/storage/state_file.h"
#include "tests/engine/fake_target.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

namespace fs = std::filesystem;
using namespace testing;

class Storage : public FakeCampaign {
 protected:
  Storage() {
    program = [](FakeRun& run) {
      if (run.climb("!")) return run.crash();
      if (run.climb("?", 2)) return run.hang();
      for (const char c : run.input.substr(0, 3)) run.hit(10 + static_cast<std::uint8_t>(c) / 8);
    };
  }

  /// A campaign with a queue, a crash and a hang.
  Status first_campaign() {
    add_seed("a", "/ello, and more");
    Status status = fuzz(5000);
    EXPECT_EQ(status.saved_crashes, 1U);
    EXPECT_EQ(status.saved_hangs, 1U);
    return status;
  }

  [[nodiscard]] std::vector<std::string> names(const std::string& folder) const {
    std::vector<std::string> all;
    for (const auto& [name, contents] : files(folder)) all.push_back(name);
    return all;
  }

  [[nodiscard]] std::vector<std::string> lines(const std::string& name) const {
    return text_lines(as_bytes(output_text(name)));
  }
};

TEST_F(Storage, UsesTheSeedsThatItCanAndNamesTheRest) {
  add_seed("a b\tü", "one");
  add_seed("copy", "one");
  add_seed("crashes", "!");
  add_seed("deep/er/two", "two");
  add_seed("empty", "");
  add_seed("hangs", "?");
  add_seed("huge", std::string(wire::kMaxInputSize + 1, 'x'));
  add_seed(std::string(255, 'n'), "three");
  write_text(scratch.path() / "elsewhere", "four");
  fs::create_symlink(scratch.path() / "elsewhere", seeds / "link");
  fs::create_symlink(seeds, seeds / "deep/loop");
  fs::create_symlink("self", seeds / "self");
  ASSERT_EQ(::mkfifo((seeds / "pipe").c_str(), 0600), 0);
  options.output = seeds / "out";

  fuzz(0);
  EXPECT_THAT(
      files("queue"),
      ElementsAre(Pair("id:000000,orig:a b_ü", "one"), Pair("id:000001,orig:two", "two"),
                  Pair("id:000002,orig:link", "four"), Pair(StartsWith("id:000003,orig:nnn"), "three")));
  for (const char* reason :
       {"crashes' results in a crash", "hangs' results in a timeout", "empty' is empty", "huge' is larger",
        "loop' is the output folder, or", "self' cannot be read", "pipe' is not a regular"}) {
    EXPECT_THAT(messages, HasSubstr(reason));
  }
  EXPECT_EQ(fuzz(0).corpus_count, 4U) << "the output folder is no seed";
}

TEST_F(Storage, SeedsMayBeOneFileOfTheLargestSizeOrAnotherCampaign) {
  add_seed("largest", std::string(wire::kMaxInputSize, 'x'));
  options.seeds = seeds / "largest";
  fuzz(0);
  options.seeds = std::exchange(options.output, scratch.path() / "new/nested/");
  fuzz(50);
  EXPECT_THAT(names("queue"), Contains("id:000000,orig:largest"));
}

TEST_F(Storage, UnusableSeedsAreRefusedWithTheCause) {
  options.classic = true;
  EXPECT_THAT(failure(), HasSubstr("holds no files"));
  add_seed("a", "");
  EXPECT_THAT(failure(), HasSubstr("is empty"));
  options.classic = false;
  add_seed("b", std::string(wire::kMaxInputSize + 1, 'x'));
  EXPECT_THAT(failure(), HasSubstr("no usable seed"));
  fs::remove(seeds / "b");
  options.seeds = seeds / "mistyped";
  EXPECT_THAT(failure(), HasSubstr("No such file"));
  options.seeds.reset();
  EXPECT_THAT(failure(), HasSubstr("nothing to resume"));
  EXPECT_FALSE(fs::exists(options.output));

  options.seeds = seeds;
  add_seed("a", "!");
  EXPECT_THAT(failure(), HasSubstr("results in a crash"));
  options.output = seeds;
  EXPECT_THAT(failure(), HasSubstr("-i and -o both name"));
}

TEST_F(Storage, ReportsAgreeWithTheFolder) {
  options.banner = "a\"$(b)`c`\\: d\n";
  const Status status = first_campaign();
  EXPECT_THAT(output_text("fuzzer_stats"),
              MatchesRegex("start_time        : [0-9]+\nlast_update       : .*"));
  EXPECT_THAT(lines("fuzzer_stats"), Each(MatchesRegex("[a-z_]+ +: ([^\"$`\\:]|:[^ ])*")));
  EXPECT_EQ(stat("paths_total"), std::to_string(files("queue").size()));
  EXPECT_EQ(stat("corpus_count"), stat("paths_total"));
  EXPECT_EQ(stat("execs_done"), std::to_string(target_runs));
  EXPECT_EQ(stat("unique_crashes"), "1");
  EXPECT_GT(std::stod(stat("mutations_per_find")), std::stod(stat("runs_per_find")));
  EXPECT_THAT(lines("plot_data").back(),
              MatchesRegex("[0-9]+(, [0-9.%]+){10}, " + stat("execs_done") + ", " + stat("edges_found")));
  EXPECT_EQ(output_text("cmdline"), "fake\n@@\n");

  EXPECT_THAT(lines("finds.csv"), SizeIs(1 + status.corpus_count + 2));
  EXPECT_THAT(lines("finds.csv"), Contains(MatchesRegex("[0-9]+,[1-9][0-9]*,crashes,0,.*")));
  EXPECT_THAT(lines("mutation_history.csv"),
              Contains(MatchesRegex("[0-9]+,[0-9]+,flip_bit,[1-9][0-9]*,[0-9]+,0\\.[0-9]+")));
  EXPECT_THAT(lines("selected_seeds.csv").at(1), MatchesRegex("[0-9]+,[0-9]+,[0-9]+,[0-9]+,[0-9.]+,15"));

  scheduling.mutation = "static:" + (options.output / "best_distribution").native();
  EXPECT_THAT(fuzz(100).mutation_scheduler, StartsWith("static"));
}

TEST_F(Storage, AResumeGoesOnAndSavesNothingTwice) {
  const Status first = first_campaign();
  const std::vector<std::string> queue = names("queue");
  ASSERT_LT(files("queue").begin()->second.size(), 15U) << "the seed has been trimmed";
  messages.clear();

  const Status resumed = fuzz(0);
  EXPECT_THAT(messages, MatchesRegex("Resuming[^\n]*\n"));
  EXPECT_EQ(names("queue"), queue);
  EXPECT_EQ(resumed.runs, target_runs);
  EXPECT_EQ(resumed.pending, first.pending);
  EXPECT_EQ(resumed.max_depth, first.max_depth);
  EXPECT_EQ(resumed.edges_found, first.edges_found);
  EXPECT_EQ(resumed.operators[0].uses, first.operators[0].uses);

  add_seed("b", "a new seed");
  const Status third = fuzz(20'000);
  EXPECT_THAT(names("queue"), IsSupersetOf(queue));
  EXPECT_EQ(names("queue").at(queue.size()), id_field(first.corpus_count) + ",orig:b");
  EXPECT_GT(third.total_crashes, first.total_crashes);
  EXPECT_THAT(files("crashes"), SizeIs(1));
  EXPECT_THAT(files("hangs"), SizeIs(1));
}

TEST_F(Storage, AResumeCopesWithWhatTheUserAndAKillLeftBehind) {
  const Status first = first_campaign();
  const std::vector<std::string> queue = names("queue");
  fs::remove(options.output / "queue" / queue[1]);
  write_text(options.output / "queue" / queue[2], "! now crashes");
  write_text(options.output / "queue/by hand", "by hand");
  write_text(options.output / "queue/id:4000000000", "far off");
  write_text(options.output / ".state/.partial-1", "half");
  write_text(options.output / "finds.csv", output_text("finds.csv") + "12,34,que");
  options.seeds.reset();

  EXPECT_EQ(fuzz(0).corpus_count, first.corpus_count);
  EXPECT_EQ(fuzz(0).corpus_count, first.corpus_count);
  EXPECT_EQ(files("queue").at(queue[2]), "! now crashes");
  EXPECT_THAT(names(".state"), ElementsAre("campaign", "owner"));
  EXPECT_THAT(lines("finds.csv"), Each(MatchesRegex("[^,]+(,[^,]+){7}")));
  EXPECT_GT(fuzz(5000).selections, first.selections);
}

TEST_F(Storage, AStopDuringAResumeKeepsTheState) {
  first_campaign();
  const std::string state = output_text(".state/campaign");
  const std::uint64_t stop_at = target_runs + 10;
  program = [&](FakeRun&) { stop = target_runs >= stop_at; };
  fuzz(5000);
  EXPECT_EQ(output_text(".state/campaign"), state);
}

TEST_F(Storage, DamagedStateIsRebuiltFromTheQueue) {
  const Status first = first_campaign();
  const std::string state = output_text(".state/campaign");
  std::string changed = state;
  changed[state.size() / 2] ^= 1;
  for (const std::string& damaged :
       {std::string{}, state.substr(0, 13), state.substr(0, state.size() - 1), changed}) {
    write_text(options.output / ".state/campaign", damaged);
    messages.clear();
    const Status resumed = fuzz(0);
    EXPECT_THAT(messages, HasSubstr("damaged"));
    EXPECT_EQ(resumed.corpus_count, first.corpus_count);
    EXPECT_EQ(resumed.runs, target_runs);
  }
}

TEST_F(Storage, ANewerFormatIsRefusedUntouched) {
  first_campaign();
  std::string state = output_text(".state/campaign");
  state[8] = kFormatVersion + 1;
  write_text(options.output / ".state/campaign", state);
  const auto before = std::tuple{files("."), files(".state"), files("queue")};
  EXPECT_THAT(failure(), HasSubstr("newer release"));
  EXPECT_EQ(std::tuple(files("."), files(".state"), files("queue")), before);
}

TEST_F(Storage, FreshMovesTheCampaignAsideAndNothingElse) {
  first_campaign();
  const auto queue = files("queue");
  write_text(options.output / "notes", "mine");
  options.fresh = true;
  options.seeds = seeds / "mistyped";
  EXPECT_THAT(failure(), HasSubstr("mistyped"));
  EXPECT_EQ(files("queue"), queue);

  options.seeds = seeds;
  EXPECT_LT(fuzz(0).runs, 100U);
  fuzz(0);
  const std::vector<fs::path> aside = list_folder(options.output / "previous");
  ASSERT_THAT(aside, SizeIs(2));
  EXPECT_EQ(files(aside[0] / "queue"), queue);
  EXPECT_THAT(files(aside[0] / "crashes"), SizeIs(1));
  EXPECT_THAT(files("queue"), SizeIs(1));
  EXPECT_EQ(output_text("notes"), "mine");
}

TEST_F(Storage, ASecondFuzzerIsRefusedAndToldOfTheFirst) {
  add_seed("a", "hello");
  OutputFolder first{options.output};
  first.prepare();
  options.fresh = true;
  EXPECT_THAT(failure(), HasSubstr("(process " + std::to_string(::getpid()) + ")"));
}

TEST_F(Storage, AnOutputFolderThatIsAFileOrVanishesIsAnError) {
  add_seed("a", "hello");
  write_text(options.output, "a file");
  EXPECT_THAT(failure(), HasSubstr("Not a directory"));
  fs::remove(options.output);
  program = [&](FakeRun&) {
    if (target_runs == 50) fs::remove_all(options.output);
  };
  EXPECT_THAT(failure(), HasSubstr("No such file"));
}

/// Makes writes fail as they do on a full disk, in a way that works for root too.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_{std::signal(SIGXFSZ, SIG_IGN)} {
    EXPECT_EQ(::getrlimit(RLIMIT_FSIZE, &before_), 0);
    const rlimit limit{bytes, before_.rlim_max};
    EXPECT_EQ(::setrlimit(RLIMIT_FSIZE, &limit), 0);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST_F(Storage, AFullDiskStopsTheCampaignAndLeavesNoPartOfAFile) {
  add_seed("a", "hello");
  std::optional<FileSizeLimit> limit;
  program = [&](FakeRun& run) {
    if (!run.climb("i")) return;
    run.crash();
    if (!limit) limit.emplace(2);
  };
  const std::string error = failure(5000);
  limit.reset();
  EXPECT_THAT(error, AllOf(HasSubstr("crashes/id:000000"), HasSubstr("Free some space")));
  EXPECT_THAT(files("crashes"), IsEmpty());
  EXPECT_THAT(names(".state"), Each(Not(HasSubstr("partial"))));
  EXPECT_EQ(stat("saved_crashes"), "0");

  program = [](FakeRun& run) {
    if (run.climb("i")) run.crash();
  };
  EXPECT_EQ(fuzz(5000).saved_crashes, 1U);
}

TEST(FileNames, AreReadBackWhoeverWroteThem) {
  EXPECT_THAT(parse_name("id:000012,src:000003+000007,time:5,execs:9,op:splice,rep:2,+cov"),
              Optional(FieldsAre(12, 3, "", true, "", 0)));
  EXPECT_THAT(parse_name("id:000012,sync:main,src:000003,+cov"),
              Optional(FieldsAre(12, std::nullopt, "", true, "main", 3)));
  EXPECT_THAT(parse_name("id:1234567,time:0,execs:0,orig:a,src:1,+cov"),
              Optional(FieldsAre(1234567, std::nullopt, "orig:a,src:1,+cov", false, "", 0)));
  for (const char* foreign : {"README.txt", "id:", "id:x", "id:99999999999"})
    EXPECT_EQ(parse_name(foreign), std::nullopt);
  EXPECT_EQ(seed_field(std::string(229, 'a') + "ü"), "orig:" + std::string(229, 'a'));
}

TEST(State, OfTheFirstReleaseKeepsWhatItsStagesHadDone) {
  CampaignObserver silent;
  const std::filesystem::path folder = source_path("tests/fixtures/format-1");
  const SavedState state = read_state(folder / ".state/campaign", silent);
  const FuzzerStats stats{folder / kStatsFile};
  EXPECT_EQ(saved_counters(state, {}).runs, stats.number("execs_done"));
  EXPECT_EQ(saved_counters(state, {}).yield_of("havoc").runs, stats.number("havoc_runs"));
  EXPECT_EQ(std::ranges::count(state.at("visited"), 0), stats.number("pending_total"));
  EXPECT_THAT(state.at(stage_section("trim")), AllOf(SizeIs(6), Contains(1)));
  EXPECT_GE(state.at(stage_section("deterministic")).size(), 6U * 13);
}

}  // namespace
}  // namespace beagle::test
