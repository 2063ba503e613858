#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/state.h"
#include "engine/options.h"
#include "engine/stages/visit.h"

namespace beagle {

/// One technique, applied to the visited entry. A stage is one file, which defines a StageFactory, and one
/// line in registry.cc. It lives as long as the campaign, and keeps what it knows of each entry to itself.
class Stage {
 public:
  /// `name` is that of its section in the saved state. `operations` are all that it will begin().
  Stage(Visit& visit, std::string_view name, std::span<const Operation> operations)
      : visit_{visit}, name_{name} {
    for (const Operation& operation : operations)
      visit.evaluator().yield_of(operation.name).stage = operation.stage;
  }
  virtual ~Stage() = default;

  [[nodiscard]] std::string_view name() const { return name_; }

  /// Once for each usable entry, by rising id, before any visit to it.
  virtual void added(const Entry& /*entry*/) {}
  /// Starts each visit, before the energy scheduler is asked `request`.
  virtual void prepare(VisitRequest& /*request*/) {}
  /// Not called once the visit is over().
  virtual void run(const VisitPlan& /*plan*/) {}
  /// Between visits. The stage may make visits of its own, which no scheduler has planned.
  virtual void catch_up() {}

  virtual void save(StateWriter& /*out*/) const {}
  virtual void load(StateReader& /*in*/) {}
  /// For its part of the counters: those of the last start, and the present ones.
  virtual void resume(const Status& /*earlier*/) {}
  virtual void describe(Status& /*status*/) const {}

 protected:
  Visit& visit_;

 private:
  std::string_view name_;
};

using StageFactory = std::unique_ptr<Stage>(Visit&, const CampaignOptions&);

/// Whether the stages that AFL lacks may make inputs of their own, and learn from what those cover.
[[nodiscard]] inline bool studies_entries(const Visit& visit, const CampaignOptions& options) {
  return !options.classic && options.target.instrumented &&
         !(options.custom_mutators_only && visit.evaluator().has_custom_mutator());
}

/// In the order in which they run. Both arguments must outlive them.
[[nodiscard]] std::vector<std::unique_ptr<Stage>> make_stages(Visit& visit, const CampaignOptions& options);

}  // namespace beagle
