#pragma once

#include <functional>
#include <list>
#include <optional>

#include "base/state.h"
#include "engine/change/aim.h"
#include "engine/checking/build_at_work.h"
#include "engine/checking/build_maker.h"
#include "engine/clock.h"
#include "engine/observer.h"
#include "engine/options.h"
#include "engine/time_share.h"

namespace beagle {

/// Has the checking builds repeat a share of a campaign's runs, and saves in checked/ what shows a new fault.
/// It draws no random number and changes no entry, so the campaign makes the same choices as without it.
class Checks {
 public:
  /// Starts making the builds. They get every run that reaches `aim`, which may be null. All arguments must
  /// outlive it.
  Checks(const CampaignOptions& options, Evaluator& evaluator, Corpus& corpus, Archive& archive,
         const CampaignClock& clock, CampaignObserver& observer, BugKeeper& bugs, const Aim* aim);
  Checks(const Checks&) = delete;
  Checks& operator=(const Checks&) = delete;
  ~Checks() { evaluator_.watch({}); }

  /// Once the queue is loaded. Throws a UserError if one of the user's own builds cannot start.
  void begin();
  /// Between batches.
  void take_time();
  /// Once the campaign has stopped: waits for builds that are nearly made, and lets each catch up. Calls
  /// `pulse` several times a second.
  void finish(const std::function<void()>& pulse);

  void describe(Status& status) const;
  void save(StateWriter& out) const;
  void load(StateReader& in);

 private:
  using Clock = std::chrono::steady_clock;

  struct Member {
    BuildAtWork build;
    /// Weighted, to give each its part of the time.
    Clock::duration used;
  };

  void listen(std::chrono::milliseconds patience = {});
  void start(const std::string& name, Sanitizers sanitizers, const std::string& program);
  /// Gives a turn to the most deserving of those that `has_work`. False if none has.
  bool take_turn(const std::function<bool(const BuildAtWork&)>& has_work);
  void offer(const Batch& batch);
  void keep(const BuildAtWork& build, ByteView input);
  void wait_for_builds(const std::function<void()>& pulse);

  const CampaignOptions& options_;
  Evaluator& evaluator_;
  Corpus& corpus_;
  Archive& archive_;
  const CampaignClock& clock_;
  CampaignObserver& observer_;
  BugKeeper& bugs_;
  const Aim* aim_;

  std::optional<BuildMaker> maker_;
  /// How many of its builds have been started.
  std::size_t started_ = 0;
  /// For the builds that are not ready yet.
  std::optional<Shortlist> backlog_;
  std::list<Member> members_;
  TimeShare share_;
  Clock::time_point next_listening_{};
  Clock::duration time_used_{};
  SeedId entries_at_last_find_ = 0;
  Clock::time_point last_find_ = Clock::now();
  std::uint32_t next_id_ = 0;
  /// Only the figures about checking.
  Status figures_;
};

}  // namespace beagle
