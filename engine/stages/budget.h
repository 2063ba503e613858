#pragma once

#include <cstdint>

#include "engine/stages/visit.h"

namespace beagle {

/// The budget of a stage that studies entries: the work of some typical runs to start with, and then a part
/// of the campaign's.
class StageBudget {
 public:
  StageBudget(Visit& visit, double first_runs, double part)
      : visit_{visit}, first_runs_{first_runs}, part_{part} {}

  [[nodiscard]] bool allows() const {
    return static_cast<double>(spent_) < first_runs_ * visit_.corpus().typical().work() +
                                             part_ * static_cast<double>(visit_.evaluator().work());
  }
  /// Calls `job`, and pays for the runs that it makes.
  void spend_on(auto job) {
    const std::uint64_t before = visit_.evaluator().work();
    job();
    spent_ += visit_.evaluator().work() - before;
  }
  /// For what Evaluator::work() does not count.
  void charge(std::uint64_t work) { spent_ += work; }

 private:
  Visit& visit_;
  const double first_runs_, part_;
  std::uint64_t spent_ = 0;
};

/// A logging run needs a process, a log to be cleared and read, and a call for each comparison.
[[nodiscard]] inline std::uint64_t work_of_logging(const Entry& entry) {
  return 2 * kProcessCost + 4 * entry.cost;
}

}  // namespace beagle
