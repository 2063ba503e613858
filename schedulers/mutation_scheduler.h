#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/rng.h"
#include "darwin/distribution.h"
#include "schedulers/queue_observer.h"

namespace beagle {

/// kHavoc starts with AFL's 17 operators in AFL's order; kMopt is MOPT's 18.
enum class OperatorTable : std::uint8_t { kHavoc, kMopt };

/// Ties an input's outcome to the choice that made it. Only the scheduler that gave it can read it.
using Ticket = std::uint32_t;

/// What came of one havoc or splice input.
struct MutationReport {
  Ticket ticket = 0;
  /// As select() filled it.
  std::span<const OperatorId> stack{};
  /// The operators of `stack` that took effect at least once. Needed only with `find` or `unique_crash`.
  OperatorSet applied = ~OperatorSet{0};
  /// The input joined the queue.
  bool find = false;
  /// A find that hit a new edge, not only a new count.
  bool new_edge = false;
  bool unique_crash = false;
  /// See work_of_run().
  std::uint64_t work = 0;
  /// For a find: its length times its work, over its parent's.
  double growth = 1;
};

/// Decides which operators make up each havoc or splice input. select() and report() never allocate.
class MutationScheduler : public Scheduler {
 public:
  /// The table that init() should be given.
  [[nodiscard]] virtual OperatorTable table() const { return OperatorTable::kHavoc; }

  /// Once, before anything else. `operators` has 1 to kMaxOperators distinct names without white space,
  /// which stored distributions refer to, and is valid only during the call. `usable` is never empty.
  virtual void init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) = 0;
  /// When the operators that select() may give have changed, as when the first token is learnt.
  virtual void set_usable(OperatorSet usable) = 0;

  /// The depth for the next select(), at most 32; or always 0, which leaves it to the caller.
  [[nodiscard]] virtual std::uint32_t select_depth(Rng& /*rng*/) { return 0; }
  /// Fills `stack`, whose depth the caller has chosen, with usable operators.
  [[nodiscard]] virtual Ticket select(std::span<OperatorId> stack, Rng& rng) = 0;

  /// In the order of select(), which may be a batch ahead. Tickets of a batch cut short are never reported.
  virtual void report(const MutationReport& result, Rng& rng) = 0;
  /// Ends every visit to a seed.
  virtual void report_visit(Rng& /*rng*/) {}

  /// After the reports of that stage's inputs.
  virtual void report_stage(const StageReport& /*stage*/, Rng& /*rng*/) {}
  /// Nothing leaves each stage its own budget.
  [[nodiscard]] virtual std::optional<StageShares> stage_shares() const { return std::nullopt; }

  /// Each operator's chance of being selected now; they sum to 1.
  [[nodiscard]] virtual std::vector<double> distribution() const = 0;
  /// The weights that did best so far, or nothing from a scheduler that does not search for them.
  [[nodiscard]] virtual std::vector<double> best_distribution() const { return {}; }
};

}  // namespace beagle
