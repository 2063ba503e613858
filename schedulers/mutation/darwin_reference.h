#pragma once

#include <optional>

#include "darwin/strategy.h"
#include "schedulers/mutation_scheduler.h"

namespace beagle {

/// DARWIN as its authors released it, with its memory initialised. One operator makes up a whole stack, a
/// child is judged on one run, and a parent is never measured again. So each parent moves once at most.
class DarwinReferenceScheduler final : public MutationScheduler {
 public:
  explicit DarwinReferenceScheduler(darwin::Population population) : population_{population} {}

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::vector<SchedulerStatistic> statistics() const override;

  void init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) override;
  void set_usable(OperatorSet usable) override;
  Ticket select(std::span<OperatorId> stack, Rng& rng) override;
  void report(const MutationReport& result, Rng& rng) override;

  [[nodiscard]] std::vector<double> distribution() const override;
  /// The first parent to have scored.
  [[nodiscard]] std::vector<double> best_distribution() const override;

  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

  /// The release's choice: the first enabled operator from `start` on, cyclically, or else `start`.
  [[nodiscard]] static OperatorId first_enabled(OperatorSet enabled, OperatorId start);

 private:
  struct Parent {
    OperatorSet enabled = 0;
    /// Gene 0 is not inherited: bit i is what child i had for it last time.
    std::uint64_t first_genes = 0;
    bool scored = false;
    /// The earliest child to have scored, which takes over after the last one.
    std::optional<OperatorSet> heir{};
  };

  /// A ticket's contents. They rebuild the child, since a parent that can still move has not moved yet.
  struct Child {
    std::uint8_t parent;
    std::uint8_t place;
    OperatorId inverted;
    std::uint8_t flags;
  };

  [[nodiscard]] OperatorSet genes_of(Child child) const;
  void add_chances(OperatorSet enabled, double share, std::vector<double>& chances) const;

  darwin::Population population_;
  std::size_t operator_count_ = 0;
  /// The operators that have a gene: those usable at the start.
  OperatorSet genes_ = 1;
  std::vector<OperatorId> gene_list_;
  std::vector<Parent> parents_;
  OperatorSet very_first_child_ = 0;
  bool started_ = false;
  std::uint8_t next_parent_ = 0;
  std::uint8_t next_place_ = 0;
  std::optional<std::uint8_t> first_to_score_;
};

}  // namespace beagle
