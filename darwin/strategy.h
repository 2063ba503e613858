#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/rng.h"
#include "base/state.h"
#include "darwin/distribution.h"
#include "darwin/encoding.h"
#include "darwin/find_ledger.h"
#include "darwin/work_ledger.h"

namespace beagle::darwin {

struct Population {
  /// The most parents, and the most children of each. The least is 1.
  static constexpr std::size_t kLimit = 64;

  /// The paper's mu and lambda.
  std::size_t parents = 5;
  std::size_t children = 4;

  bool operator==(const Population&) const = default;
};

/// DARWIN's evolution strategy: mu independent (1 + lambda) searches for the best mix of operators.
///
/// All candidates of a generation take turns input by input, so they meet the same seeds. When the
/// generation's window of runs is over, the fittest of each family, its parent measured afresh, is the next
/// parent. Nothing is allocated after construction, except by load().
class Strategy {
 public:
  /// The window doubles after a generation with fewer finds than this, and halves after one with over twice
  /// as many, so that learning goes on at whatever pace the campaign still finds.
  static constexpr std::uint64_t kWantedFinds = 2;
  static constexpr std::uint64_t kLeastWindow = 256;
  static constexpr std::uint64_t kGreatestWindow = std::uint64_t{1} << 24;

  /// `usable` is never empty.
  Strategy(const Encoding& encoding, Population population, OperatorSet usable, Rng& rng);

  void set_usable(OperatorSet usable);

  /// The candidate that the next input's operators are to be drawn from, valid until the next select().
  [[nodiscard]] const Distribution& select(Rng& rng) {
    if (window_runs_ >= window_) next_generation(rng);
    if (++turn_ >= mix_.size()) turn_ = 0;
    return mix_[turn_];
  }

  /// Identifies the candidates of the last select(), for report().
  [[nodiscard]] std::uint32_t ticket() const { return ticket_; }

  /// The outcome of `runs` runs of one stack: `worth` is 0 without a find, and 1 for an ordinary one.
  void report(std::uint32_t ticket, std::span<const OperatorId> stack, double worth, Rng& rng,
              std::uint64_t runs = 1) {
    window_runs_ += runs;
    if (worth > 0 && ticket == ticket_) record_find(stack, worth, rng);
  }
  /// If every report comes with this, fitness is worth per unit of work, and otherwise per run.
  void charge(std::span<const OperatorId> stack, double work) { work_.charge(stack, work); }

  /// Each operator's chance over the candidates now in use.
  [[nodiscard]] Weights chances() const;
  /// The parent that is fittest on all remembered finds.
  [[nodiscard]] const Distribution& best_parent() const;

  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  [[nodiscard]] std::uint64_t window() const { return window_; }
  /// Family by family, each parent before its children.
  [[nodiscard]] std::span<const Weights> genes() const { return genes_; }

  void save(StateWriter& out) const;
  /// Needs the population that saved. Changes nothing if it throws.
  void load(StateReader& in);
  /// Apart from the rest, since older state has none.
  void save_work(StateWriter& out) const { work_.save(out); }
  void load_work(StateReader& in) { work_ = WorkLedger::load(in); }

 private:
  [[nodiscard]] double fitness(std::size_t candidate, FindLedger::Readers readers) const {
    return ledger_.estimate(mix_[candidate], readers) / work_.estimate(mix_[candidate]);
  }
  [[nodiscard]] double recency() const;
  void record_find(std::span<const OperatorId> stack, double worth, Rng& rng);
  void next_generation(Rng& rng);
  void promote_fittest(std::size_t family);
  void breed(Rng& rng);
  void rebuild_mix();

  const Encoding* encoding_;
  std::size_t family_size_;
  OperatorSet usable_;
  std::vector<Weights> genes_;
  /// One distribution per candidate, then a few uniform ones.
  std::vector<Distribution> mix_;
  FindLedger ledger_;
  WorkLedger work_;

  std::size_t turn_ = 0;
  std::uint32_t ticket_ = 0;
  std::uint64_t generation_ = 0;
  std::uint64_t earlier_runs_ = 0;
  std::uint64_t window_ = kLeastWindow;
  std::uint64_t window_runs_ = 0;
  std::uint64_t window_finds_ = 0;
};

}  // namespace beagle::darwin
