#pragma once

#include <cstdint>
#include <span>

#include "engine/corpus/corpus.h"
#include "engine/findings/triage.h"
#include "engine/mutation/tokens.h"
#include "engine/runner.h"

namespace beagle {

/// What the stages of every visit work with.
struct Workbench {
  Runner& runner;
  Triage& triage;
  Corpus& corpus;
  Schedulers& schedulers;
  Tokens& tokens;
  Rng& rng;
  Statistics& statistics;
  CampaignObserver& observer;
  const Tuning& tuning;
  Batch batch{};
  /// For a batch that runs in pieces.
  Batch piece{};
  std::vector<Verdict> verdicts{};
  std::vector<std::uint32_t> path_hashes{};
  /// If set, comes before each run of a visit. It may run a batch of its own, and add to the corpus.
  std::function<void()> before_batch{};
};

/// One visit to a queue entry. A stage fills batch() while has_room(), calls run(), and goes on until it is
/// done or the visit is over().
class Visit {
 public:
  Visit(Workbench& bench, Entry& entry);

  [[nodiscard]] Workbench& bench() const { return bench_; }
  [[nodiscard]] Entry& entry() const { return entry_; }
  [[nodiscard]] Batch& batch() const { return bench_.batch; }

  /// The campaign is stopping, the user has skipped the entry, or its mutants time out too often.
  [[nodiscard]] bool over() const { return abandoned_ || bench_.runner.stopping(); }

  /// Names the runs that follow, of which there will be about `total`.
  void begin_stage(Stage stage, std::uint64_t total);
  /// Empties the batch. It then has room for at least one input.
  void begin_batch();
  [[nodiscard]] bool has_room() const { return batch().size() < batch_limit_ && !batch().full(); }
  /// Runs the batch and keeps what it finds. The verdicts are valid until the next run. There are
  /// fewer of them than inputs only if the visit is over().
  std::span<const Verdict> run(Detail detail, const OriginOf& origin_of);
  /// The same for runs that do not count towards a stage's report.
  void probe(Detail detail, const OriginOf& origin_of, bool judge);
  /// Runs the entry itself, as it runs now. The result has its trace, and is valid until the next batch.
  [[nodiscard]] std::optional<RunResult> run_unchanged();

  /// Tells the schedulers of the runs since the last report, if there were any.
  void report(StageKind kind);
  /// Sets `planned` runs against the entry's debt for timeouts. True if the debt takes them all.
  [[nodiscard]] bool forgo(std::uint64_t planned);

 private:
  enum class Purpose { kFuzz, kProbe, kProbeUnjudged };

  std::span<const Verdict> execute(Detail detail, const OriginOf& origin_of, Purpose purpose);
  std::span<const Verdict> execute_piece(Batch& piece, Detail detail, const OriginOf& origin_of,
                                         Purpose purpose);
  void count_timeouts(std::span<const RunResult> results);
  void count_finds(std::span<const Verdict> verdicts);
  void report_paths();

  Workbench& bench_;
  Entry& entry_;
  const bool wants_paths_;
  StageReport tally_;
  std::size_t pace_;
  std::size_t batch_limit_ = 0;
  std::uint32_t timeouts_ = 0;
  std::uint32_t timeouts_in_a_row_ = 0;
  bool abandoned_ = false;
};

}  // namespace beagle
