#include "tests/engine/fake_target.h"

#include "base/text_file.h"
#include "tests/support/commands.h"

namespace beagle::test {

namespace fs = std::filesystem;
using std::chrono::milliseconds;

bool FakeRun::climb(std::string_view word, std::size_t first_edge) {
  for (std::size_t i = 0; i < word.size(); ++i) {
    if (i >= input.size() || input[i] != word[i]) return false;
    hit(first_edge + i);
  }
  return true;
}

class FakeCampaign::FakeExecutor : public Executor, public Harness, public Inspector {
 public:
  FakeExecutor(FakeCampaign& test, const SeenCoverage& seen, ExecutorHooks hooks)
      : test_{test}, seen_{seen}, hooks_{std::move(hooks)} {}

  void run(Batch& batch, Detail detail, milliseconds) override {
    ++test_.batches;
    test_.last_batch_size = batch.size();
    batch.clear_results();
    sequences_.clear();
    for (std::size_t i = 0; i < batch.size() && hooks_.batch_goes_on(); ++i) {
      RunResult result = execute(batch.input(i), earlier_);
      if (test_.persistent) earlier_.emplace_back(as_text(batch.input(i)));
      if (result.outcome != Outcome::kOk) sequences_[i] = std::exchange(earlier_, {});
      // Gives no more than the contract promises.
      if (result.outcome == Outcome::kOk && !result.novel && detail != Detail::kTrace) {
        result = {.path_hash = detail == Detail::kPathHash ? result.path_hash : 0,
                  .cost = result.cost,
                  .trace = {}};
      }
      batch.add_result(result);
    }
  }

  std::optional<RunResult> confirm(ByteView input, const RunResult&, milliseconds) override {
    ++test_.fresh_runs;
    return execute(input, {}, true);
  }

  std::vector<Bytes> crash_sequence(std::size_t index, milliseconds) override {
    const std::vector<std::string>& inputs = sequences_.at(index);
    for (std::size_t i = 0; i + 1 < inputs.size(); ++i) {
      const ByteView first = as_bytes(inputs[i]);
      const ByteView last = as_bytes(inputs.back());
      if (execute(last, {inputs[i]}).outcome == Outcome::kCrash) {
        return {{first.begin(), first.end()}, {last.begin(), last.end()}};
      }
    }
    return {};
  }

  std::span<const Comparison> comparisons(ByteView, milliseconds) override { return test_.logged; }
  [[nodiscard]] bool has_mutator() const override { return test_.harness_mutator != nullptr; }
  void mutate(Batch& batch, const MutationRequest&) override {
    std::vector<std::string> mutants(batch.size());
    for (std::size_t i = 0; i < batch.size(); ++i)
      mutants[i] = test_.harness_mutator(as_text(batch.input(i)));
    batch.clear();
    for (const std::string& mutant : mutants) batch.add(as_bytes(mutant));
  }

  Harness* harness() override { return this; }
  Inspector* inspector() override { return this; }
  std::vector<StackFrame> crash_stack(ByteView, milliseconds) override { return {}; }
  std::optional<RawCounts> raw_counts(ByteView, milliseconds) override { return {}; }
  [[nodiscard]] std::vector<Bytes> program_tokens(TokenUse /*use*/) const override { return {}; }
  void force(std::span<const std::uint32_t> /*sites*/) override {}
  bool score(bool /*on*/) override { return false; }
  [[nodiscard]] MapLayout map_layout() const override { return {}; }
  [[nodiscard]] ExecMode mode() const override {
    return test_.persistent ? ExecMode::kPersistent : ExecMode::kFork;
  }
  [[nodiscard]] std::uint32_t edge_count() const override { return 1024; }

 private:
  static std::uint8_t bucket(std::uint32_t count) {
    std::uint8_t bit = 1;
    for (const std::uint32_t least : {2U, 3U, 4U, 8U, 16U, 32U, 128U}) {
      if (count >= least) bit = static_cast<std::uint8_t>(bit * 2);
    }
    return bit;
  }

  RunResult execute(ByteView input, const std::vector<std::string>& earlier, bool patient = false) {
    ++test_.target_runs;
    FakeRun run{as_text(input), earlier};
    run.patient = patient;
    test_.program(run);
    RunResult result;
    result.outcome = run.outcome;
    result.signal = run.outcome == Outcome::kCrash ? 6 : 0;
    trace_.clear();
    for (const auto& [edge, count] : run.counts) {
      trace_.push_back(make_hit(edge, bucket(count)));
      result.path_hash =
          static_cast<std::uint32_t>(Rng{std::uint64_t{result.path_hash} << 32 | trace_.back()}.next());
      result.cost += count;
    }
    result.trace = trace_;
    result.novel = seen_.novelty(trace_) != Novelty::kNone;
    return result;
  }

  FakeCampaign& test_;
  const SeenCoverage& seen_;
  ExecutorHooks hooks_;
  std::vector<Hit> trace_;
  std::vector<std::string> earlier_;
  /// For each crash of the last batch, all that its process had run.
  std::map<std::size_t, std::vector<std::string>> sequences_;
};

class FakeCampaign::Eavesdropper : public SeedScheduler {
 public:
  explicit Eavesdropper(FakeCampaign& test) : test_{test} {}
  [[nodiscard]] std::string name() const override { return "eavesdropper"; }
  void report_added(const SeedInfo&) override { ++seeds_; }
  SeedId select(Rng&) override { return selections_++ % seeds_; }
  std::optional<SeedId> select_partner(SeedId, Rng& rng) override { return rng.below(seeds_); }
  [[nodiscard]] std::uint64_t cycle() const override { return 1 + selections_ / 8; }
  void save(StateWriter&) const override {}
  void load(StateReader&) override {}
  void report_stage(const StageReport& stage) override { test_.on_stage(stage); }
  void report_catch_up(const StageReport& stage) override { test_.on_stage(stage); }

 private:
  SeedId seeds_ = 0, selections_ = 0;
  FakeCampaign& test_;
};

FakeCampaign::FakeCampaign() {
  fs::create_directory(seeds);
  options.target.command = {"fake", "@@"};
  options.seeds = seeds;
  options.output = scratch.path() / "out";
  options.random_seed = 1;
}

void FakeCampaign::add_seed(const std::string& name, const std::string& bytes) {
  write_text(seeds / name, bytes);
}

Status FakeCampaign::fuzz(std::uint64_t runs) {
  options.max_runs = runs;
  scheduling.classic = options.classic;
  Schedulers schedulers = make_schedulers(scheduling);
  if (on_stage) schedulers.seed = std::make_unique<Eavesdropper>(*this);
  BugKeeper nobody;
  const CampaignResult result =
      run_campaign(options, schedulers, *this, nobody,
                   [&](const TargetOptions&, const SeenCoverage& seen, ExecutorHooks hooks) {
                     return std::make_unique<FakeExecutor>(*this, seen, std::move(hooks));
                   });
  reason = result.reason;
  return result.status;
}

std::string FakeCampaign::failure(std::uint64_t runs) {
  try {
    fuzz(runs);
  } catch (const UserError& error) {
    EXPECT_THAT(error.diagnosis().cause, testing::Not(testing::IsEmpty()));
    EXPECT_THAT(error.diagnosis().remedy, testing::Not(testing::IsEmpty()));
    return error.what();
  }
  return "no failure";
}

std::map<std::string, std::string> FakeCampaign::files(const std::string& folder) const {
  std::map<std::string, std::string> contents;
  if (!fs::exists(options.output / folder)) return contents;
  for (const fs::path& path : list_folder(options.output / folder)) {
    if (fs::is_regular_file(path)) contents[path.filename()] = read_text(path);
  }
  return contents;
}

std::string FakeCampaign::output_text(const std::string& name) const {
  return read_text(options.output / name);
}

std::string FakeCampaign::stat(const std::string& key) const {
  for (const std::string& line : text_lines(read_file(options.output / "fuzzer_stats"))) {
    if (line.starts_with(key + " ")) return line.substr(line.find(": ") + 2);
  }
  return "missing";
}

}  // namespace beagle::test
