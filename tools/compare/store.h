#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/unique_fd.h"
#include "tools/compare/plan.h"
#include "tools/compare/result.h"

namespace beagle::compare {

/// The output folder, locked while this lives. Each result is stored with the conditions that it was
/// measured under, so that trials which cannot be compared are never mixed.
class ResultStore {
 public:
  /// A task on Slurm has one trial to itself, while the afl-compare that submitted it may hold the lock.
  enum class Access { kWholeFolder, kOneTrial };

  /// Makes the folder if it is missing. Throws a UserError if it is in use or holds something else, or if
  /// the seeds cannot be read. `plan` must outlive the store.
  explicit ResultStore(const Plan& plan, Access access = Access::kWholeFolder);

  void save(TrialId trial, const TrialResult& result) const;
  /// Nothing if the trial has not finished. Throws a UserError if it ran under other conditions.
  [[nodiscard]] std::optional<TrialResult> load(TrialId trial) const;

 private:
  struct Condition {
    std::string what;
    std::string value;
  };

  [[nodiscard]] std::vector<Condition> conditions_of(TrialId trial) const;

  const Plan& plan_;
  std::vector<Condition> shared_conditions_;
  UniqueFd lock_;
};

}  // namespace beagle::compare
