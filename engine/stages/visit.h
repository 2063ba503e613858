#pragma once

#include <cstdint>
#include <span>

#include "engine/findings/assessor.h"
#include "engine/mutation/lengths.h"
#include "engine/mutation/tokens.h"

namespace beagle {

/// One way in which a stage makes inputs.
struct Operation {
  /// After "op:" in file names, and on the screen.
  std::string_view name;
  /// Its runs count towards STAGE_runs in fuzzer_stats.
  std::string_view stage;
  /// What the schedulers are told.
  StageKind kind;
};

/// What a campaign has to do besides fuzzing.
class Housekeeper {
 public:
  virtual ~Housekeeper() = default;

  /// Comes before each piece of a batch. It may run batches of its own, and add to the corpus. Gives false if
  /// the user wants the present entry skipped.
  virtual bool between_batches() = 0;
};

/// The visit to a queue entry that is under way, and all that a stage may use in it. A stage begin()s an
/// operation, fills batch() while has_room(), calls run(), and goes on until it is done or the visit is
/// over().
class Visit {
 public:
  Visit(Evaluator& evaluator, Assessor& assessor, Corpus& corpus, Schedulers& schedulers, Tokens& tokens,
        Rng& rng, Housekeeper& housekeeper, const Tuning& tuning);

  /// A visit that is not `planned` is one that the schedulers did not ask for.
  void start(Entry& entry, bool planned);
  /// Sets the plan's runs against the entry's debt for timeouts, and abandons the visit if that takes them
  /// all.
  void pay_debt(const VisitPlan& plan);
  /// Tells the schedulers of the runs since the last report, if there were any.
  void report();
  /// Adds to the work of that report what run() does not know of.
  void charge(std::uint64_t work) { tally_.work += work; }
  void abandon() { abandoned_ = true; }
  /// The campaign is stopping, the user has skipped the entry, or its mutants time out too often.
  [[nodiscard]] bool over() const { return abandoned_ || evaluator_.stopping(); }

  [[nodiscard]] Entry& entry() const { return *entry_; }
  [[nodiscard]] Evaluator& evaluator() const { return evaluator_; }
  [[nodiscard]] Corpus& corpus() const { return corpus_; }
  [[nodiscard]] Tokens& tokens() const { return tokens_; }
  [[nodiscard]] Checksums& checksums() const { return assessor_.checksums(); }
  /// The entry's length fields, as far as a stage has found them in this visit.
  [[nodiscard]] std::vector<Length>& lengths() { return lengths_; }
  [[nodiscard]] Rng& rng() const { return rng_; }
  [[nodiscard]] const Tuning& tuning() const { return tuning_; }
  [[nodiscard]] MutationScheduler& mutation_scheduler() const { return *schedulers_.mutation; }
  [[nodiscard]] std::uint64_t cycle() const { return schedulers_.seed->cycle(); }
  /// Another entry to cross this one with.
  [[nodiscard]] std::optional<SeedId> select_partner() {
    return schedulers_.seed->select_partner(entry_->id, rng_);
  }

  /// Names the runs that follow.
  void begin(const Operation& operation);
  [[nodiscard]] std::string_view operation() const { return operation_; }
  /// That of an input of which there is no more to say.
  [[nodiscard]] Origin origin() const { return {.operation = operation_, .parent = entry_->id}; }
  /// Empties the batch. It then has room for at least one input.
  void begin_batch();
  [[nodiscard]] Batch& batch() { return batch_; }
  [[nodiscard]] bool has_room() const { return batch_.size() < batch_limit_ && !batch_.full(); }
  /// Runs the batch, past any checksums, and keeps what it finds. The gains are valid until the next run.
  /// There are fewer of them than inputs only if the visit is over(). Without `origin_of`, every input has
  /// origin().
  std::span<const Gain> run(Detail detail, const OriginOf& origin_of = {});
  /// The same for runs that the schedulers do not hear of. With `own_seen`, which has at most what the
  /// campaign has seen, a result is novel by that.
  void explore(Detail detail, Bytes* own_seen = nullptr);
  /// Explores one input. The result has its trace, and is valid until the next batch.
  [[nodiscard]] std::optional<RunResult> explore_one(ByteView input);
  /// Runs the batch as the unmodified program would, and unheard of. Unless `assessed`, nothing is kept.
  void probe(Detail detail, bool assessed);
  /// As explore_one(), but as the unmodified program would.
  [[nodiscard]] std::optional<RunResult> probe_one(ByteView input) { return run_one(input, {}); }
  /// How many times the entry's size and work those of the batch's input at `index` are, multiplied.
  [[nodiscard]] double growth_of(std::size_t index) const;
  /// Runs the entry itself, as it runs now. The result has its trace, and is valid until the next batch.
  [[nodiscard]] std::optional<RunResult> run_unchanged();
  /// Whether `result` is one that the objective explores, with that path.
  [[nodiscard]] bool takes_path(const RunResult& result, std::uint32_t path_hash) const {
    return evaluator_.objective().explores(result) && result.path_hash == path_hash;
  }

 private:
  /// An entry's mutants have timed out repeatedly; and the runs that it has still to forgo for that.
  struct Slowness {
    bool times_out = false;
    std::uint64_t debt = 0;
  };

  struct Manner {
    bool assessed = true;
    bool past_checksums = false;
    bool with_paths = false;
    Bytes* own_seen = nullptr;
  };

  void execute(Detail detail, const OriginOf& origin_of, Manner manner);
  void advance(Detail detail, Manner manner);
  [[nodiscard]] std::optional<RunResult> run_one(ByteView input, Manner manner);
  void count_timeouts(std::span<const RunResult> results);
  void report_paths();

  Evaluator& evaluator_;
  Assessor& assessor_;
  Corpus& corpus_;
  Schedulers& schedulers_;
  Tokens& tokens_;
  Rng& rng_;
  Housekeeper& housekeeper_;
  const Tuning& tuning_;
  const bool wants_paths_;
  PerEntry<Slowness> slowness_;
  Batch batch_;
  std::vector<Gain> gains_;
  std::vector<std::uint32_t> path_hashes_;
  std::vector<Length> lengths_;
  std::uint64_t visits_ = 0;

  Entry* entry_ = nullptr;
  bool planned_ = true, abandoned_ = false;
  std::string_view operation_ = kCalibrate;
  StageReport tally_;
  std::size_t pace_ = 0, batch_limit_ = 0;
  std::uint32_t timeouts_ = 0, timeouts_in_a_row_ = 0;
};

}  // namespace beagle
