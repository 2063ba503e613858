#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "schedulers/energy_scheduler.h"
#include "schedulers/mutation_scheduler.h"
#include "schedulers/seed_scheduler.h"

namespace beagle {

/// What the user typed; empty means not given. make_schedulers() does all the checking.
struct SchedulerOptions {
  /// --mutation-scheduler, --seed-scheduler.
  std::optional<std::string> mutation{};
  std::optional<std::string> seed{};
  /// --score, --selector, --lambda.
  std::optional<std::string> score{};
  std::optional<std::string> selector{};
  std::optional<double> lambda{};
  /// -p.
  std::optional<std::string> power_schedule{};
  /// -L.
  std::optional<double> pacemaker_minutes{};
  /// --darwin-parents and --darwin-children: the evolution strategy's mu and lambda.
  std::optional<std::uint64_t> darwin_parents{};
  std::optional<std::uint64_t> darwin_children{};
  /// kNone for -d (and -S), kAll for -D. Not given means kBounded, or kAll under --classic.
  std::optional<Deterministic> deterministic{};
  /// --classic.
  bool classic = false;
};

/// A campaign's three schedulers. The caller calls each one's init(), and sends every QueueObserver event
/// to `seed` and then to `energy`.
struct Schedulers {
  std::unique_ptr<SeedScheduler> seed;
  std::unique_ptr<EnergyScheduler> energy;
  std::unique_ptr<MutationScheduler> mutation;
};

/// Throws a UserError for an unknown name, a value out of range, a file or plug-in that cannot be loaded,
/// or a combination that makes no sense.
[[nodiscard]] Schedulers make_schedulers(const SchedulerOptions& options);

/// The contents of a state file, with its format version.
[[nodiscard]] Bytes save_schedulers(const Schedulers& schedulers);

/// Restores save_schedulers()' bytes, at the moment that Scheduler::load() names. A scheduler whose state
/// is missing, damaged or another scheduler's starts afresh; the result has a notice for the user on each.
[[nodiscard]] std::vector<std::string> load_schedulers(Schedulers& schedulers, ByteView saved);

/// MutationScheduler::best_distribution() as the text that static:FILE reads.
[[nodiscard]] std::string distribution_text(std::span<const std::string_view> operators,
                                            std::span<const double> weights);

/// A value of an option, for --help.
struct SchedulerChoice {
  std::string_view name;
  std::string_view description;
};

/// Each with its default first.
[[nodiscard]] std::vector<SchedulerChoice> mutation_scheduler_choices();
[[nodiscard]] std::vector<SchedulerChoice> seed_scheduler_choices();
[[nodiscard]] std::vector<SchedulerChoice> power_schedule_choices();

}  // namespace beagle
