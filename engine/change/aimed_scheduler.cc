#include "engine/change/aimed_scheduler.h"

#include <algorithm>

namespace beagle {
namespace {

/// One visit in so many is the usual scheduler's, since a change may break code that it does not touch.
constexpr std::uint64_t kVisitsPerUsual = 8;
/// And one in two if no entry has reached a changed line: they may lie behind calls that the map cannot
/// follow.
constexpr std::uint64_t kVisitsPerUsualFromAfar = 2;
/// Entries drawn for each choice.
constexpr int kContestants = 4;

class AimedScheduler : public SeedScheduler {
 public:
  AimedScheduler(std::unique_ptr<SeedScheduler> usual, std::shared_ptr<const Aim> aim)
      : usual_{std::move(usual)}, aim_{std::move(aim)}, pools_(aim_->goals()) {}

  void report_added(const SeedInfo& seed) override {
    usual_->report_added(seed);
    seeds_.resize(std::max<std::size_t>(seeds_.size(), seed.id + 1));
    seeds_[seed.id].length = seed.length;
    for (const std::uint32_t edge : seed.edges) {
      for (const auto [goal, distance] : aim_->approaches(edge)) {
        Pool& pool = pools_[goal];
        if (distance > pool.distance) continue;
        if (pool.seeds.empty()) approached_.push_back(goal);
        if (std::exchange(pool.distance, distance) != distance) pool.seeds.clear();
        if (pool.seeds.empty() || pool.seeds.back() != seed.id) pool.seeds.push_back(seed.id);
        has_arrived_ |= distance == 0;
      }
    }
  }

  SeedId select(Rng& rng) override {
    // The first is the usual one's, whose cycle() would mean nothing otherwise.
    is_aimed_ =
        visits_++ % (has_arrived_ ? kVisitsPerUsual : kVisitsPerUsualFromAfar) != 0 && !approached_.empty();
    if (!is_aimed_) return usual_->select(rng);
    // Nearer goals get more visits.
    const Pool* pool = &pools_[draw(approached_, rng)];
    if (const Pool& other = pools_[draw(approached_, rng)]; other.distance < pool->distance) pool = &other;
    // A change to a short input is likelier to be to a byte that matters.
    const auto burden = [this](SeedId id) { return (seeds_[id].visits + 1) * seeds_[id].length; };
    SeedId best = draw(pool->seeds, rng);
    for (int round = 1; round < kContestants; ++round)
      best = std::ranges::min(best, draw(pool->seeds, rng), {}, burden);
    ++seeds_[best].visits;
    return best;
  }

  void report_stage(const StageReport& stage) override {
    is_aimed_ ? usual_->report_catch_up(stage) : usual_->report_stage(stage);
  }
  void report_visit(SeedId seed) override {
    if (!is_aimed_) usual_->report_visit(seed);
  }
  void report_trimmed(SeedId seed, std::uint32_t length, std::uint64_t cost) override {
    seeds_[seed].length = length;
    usual_->report_trimmed(seed, length, cost);
  }

  void init(Rng& rng) override { usual_->init(rng); }
  std::optional<SeedId> select_partner(SeedId seed, Rng& rng) override {
    return usual_->select_partner(seed, rng);
  }
  [[nodiscard]] std::uint64_t cycle() const override { return usual_->cycle(); }
  void report_favoured(std::span<const SeedId> favoured) override { usual_->report_favoured(favoured); }
  [[nodiscard]] bool wants_paths() const override { return usual_->wants_paths(); }
  void report_paths(SeedId parent, std::span<const std::uint32_t> hashes) override {
    usual_->report_paths(parent, hashes);
  }
  void report_catch_up(const StageReport& stage) override { usual_->report_catch_up(stage); }
  [[nodiscard]] std::string name() const override { return usual_->name(); }
  [[nodiscard]] std::vector<SchedulerStatistic> statistics() const override { return usual_->statistics(); }
  void save(StateWriter& out) const override { usual_->save(out); }
  [[nodiscard]] bool resumes(std::string_view saved_name) const override {
    return usual_->resumes(saved_name);
  }
  void load(StateReader& in) override { usual_->load(in); }

 private:
  /// The entries that have come nearest to one goal.
  struct Pool {
    std::uint32_t distance = UINT32_MAX;
    std::vector<SeedId> seeds;
  };

  struct Seed {
    std::uint64_t length = 0, visits = 0;
  };

  static std::uint32_t draw(const std::vector<std::uint32_t>& items, Rng& rng) {
    return items[rng.below(static_cast<std::uint32_t>(items.size()))];
  }

  const std::unique_ptr<SeedScheduler> usual_;
  const std::shared_ptr<const Aim> aim_;
  std::vector<Pool> pools_;
  /// The goals whose pools have entries.
  std::vector<std::uint32_t> approached_;
  std::vector<Seed> seeds_;
  std::uint64_t visits_ = 0;
  bool has_arrived_ = false, is_aimed_ = false;
};

}  // namespace

std::unique_ptr<SeedScheduler> aimed(std::unique_ptr<SeedScheduler> usual, std::shared_ptr<const Aim> aim) {
  return std::make_unique<AimedScheduler>(std::move(usual), std::move(aim));
}

}  // namespace beagle
