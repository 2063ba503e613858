// Gives turns to other tactics while new edges are slow to come, and says when the campaign has stalled.

#include <algorithm>

#include "engine/stages/tactics/tactic.h"

namespace beagle {
namespace {

/// Runs without a new edge before each turn.
constexpr std::uint64_t kRunsBeforeTurn = 40'000;
/// A turn ends after the work of this many typical runs without one.
constexpr double kTurnRuns = 20'000;
/// A campaign has stalled after this many runs without one, if they are also one in so many of all its runs.
constexpr std::uint64_t kLeastStall = 200'000;
constexpr std::uint64_t kRunsPerStalledRun = 3;

class StallStage : public Stage {
 public:
  StallStage(Visit& visit, const CampaignOptions& options)
      : Stage{visit, "stall", {}},
        evaluator_{visit.evaluator()},
        instrumented_{options.target.instrumented},
        worker_{options.worker} {
    if (!studies_entries(visit, options)) return;
    if (options.techniques.data_feedback) tactics_.push_back(data_tactic(visit));
    if (options.techniques.restarts) tactics_.push_back(restart_tactic(visit));
    if (options.techniques.longer_inputs) tactics_.push_back(growth_tactic(visit));
  }

  void catch_up() override {
    has_new_edge();
    if (evaluator_.runs() < std::max(last_edge_run_, last_turn_run_) + kRunsBeforeTurn) return;
    if (tactics_.empty() || visit_.corpus().favoured().empty() || evaluator_.stopping()) return;
    // Every other turn goes to the worker's own tactic, and the first after a new edge does.
    const std::size_t turn = turns_++;
    const std::size_t choice = worker_ + (turn % 2 == 0 ? 0 : turn / 2 + 1);
    take_turn(*tactics_[choice % tactics_.size()]);
    last_turn_run_ = evaluator_.runs();
  }

  void save(StateWriter& out) const override { FieldWriter{out}(edges_.value_or(0), last_edge_run_); }
  void load(StateReader& in) override {
    if (in.at_end()) return;
    edges_ = in.get<std::uint32_t>();
    last_edge_run_ = std::min(in.get<std::uint64_t>(), evaluator_.runs());
  }

  void describe(Status& status) const override {
    if (!instrumented_ || !edges_ || edges_ != evaluator_.seen().edges_seen()) return;
    const std::uint64_t drought = evaluator_.runs() - last_edge_run_;
    if (drought >= std::max(kLeastStall, evaluator_.runs() / kRunsPerStalledRun))
      status.stalled_runs = drought;
  }

 private:
  /// Since the last call.
  bool has_new_edge() {
    if (std::exchange(edges_, evaluator_.seen().edges_seen()) == evaluator_.seen().edges_seen()) return false;
    last_edge_run_ = evaluator_.runs();
    turns_ = 0;
    return true;
  }

  void take_turn(Tactic& tactic) {
    if (!tactic.begin_turn()) return;
    const auto length =
        static_cast<std::uint64_t>(kTurnRuns * visit_.corpus().typical().work()) / tactic.slowness();
    for (std::uint64_t end = evaluator_.work() + length; evaluator_.work() < end && !evaluator_.stopping();) {
      const std::uint64_t before = evaluator_.work();
      tactic.step();
      if (has_new_edge()) end = evaluator_.work() + length;
      // Timeouts take time and no work; and post-processing may drop every input.
      if (visit_.over() || evaluator_.work() == before) break;
    }
    tactic.end_turn();
  }

  Evaluator& evaluator_;
  const bool instrumented_;
  const std::size_t worker_;
  std::vector<std::unique_ptr<Tactic>> tactics_;
  std::optional<std::uint32_t> edges_;
  std::uint64_t last_edge_run_ = 0, last_turn_run_ = 0;
  std::size_t turns_ = 0;
};

}  // namespace

std::unique_ptr<Stage> stall_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<StallStage>(visit, options);
}

}  // namespace beagle
