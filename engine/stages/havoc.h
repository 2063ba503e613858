#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/mutation/operators.h"
#include "engine/mutation/stack_depths.h"
#include "engine/stages/visit.h"

namespace beagle {

/// The stages that apply stacks of operators chosen by the mutation scheduler. One serves a whole campaign,
/// so that its buffers are allocated once.
class Havoc {
 public:
  /// Initialises the mutation scheduler.
  explicit Havoc(Workbench& bench);

  /// Mutates the visited entry.
  void havoc(Visit& visit, const VisitPlan& plan);
  /// Mutates crosses of the visited entry with others.
  void splice(Visit& visit, const VisitPlan& plan);

  /// Tells the mutation scheduler if the tokens now allow more operators.
  void update_usable();

 private:
  /// An input to make mutants of. All the bases of a stage share batches.
  struct Base {
    ByteView bytes;
    std::optional<SeedId> partner;
    std::uint64_t runs_left;
    std::uint64_t runs_planned;
    std::uint32_t doublings_left;
  };

  /// How one input of the batch was made.
  struct Recipe {
    OperatorSet applied;
    std::span<const OperatorId> stack;
    Ticket ticket;
    std::uint32_t base;
  };

  void run_bases(Visit& visit, Stage stage);
  void find_hot_spots(const Entry& entry);
  void fill_batch(Visit& visit);
  [[nodiscard]] ByteView pick_donor(ByteView fallback);
  void focus(Mutant& mutant) const;
  void report(std::span<const Verdict> verdicts);
  void credit_find(const Recipe& recipe, bool new_edge);

  Workbench& bench_;
  MutationScheduler& scheduler_;
  const std::span<const Operator> operators_;
  OperatorSet usable_;
  StackDepths depths_;
  std::uint64_t runs_since_find_ = 0;
  /// Where the visited entry differs from its parent.
  std::vector<std::uint32_t> hot_spots_;
  std::vector<Base> bases_;
  std::vector<Bytes> crosses_;
  std::vector<Recipe> recipes_;
  /// The batch's stacks, end to end.
  std::vector<OperatorId> stacks_;
};

}  // namespace beagle
