#include <utility>

#include "base/text.h"
#include "schedulers/plugin/plugin.h"
#include "schedulers/seed/tabled.h"

namespace beagle {
namespace {

struct PluginSeed {
  std::uint32_t length = 0;

  void each_saved(auto&& /*visit*/) {}
};

BeagleSeedEvent event_of(std::uint32_t kind, SeedId seed, std::span<const std::uint32_t> items = {}) {
  BeagleSeedEvent event{};
  event.kind = kind;
  event.seed = seed;
  event.items = items.data();
  event.item_count = items.size();
  return event;
}

class SeedPlugin final : public TabledSeedScheduler<PluginSeed> {
 public:
  explicit SeedPlugin(const std::filesystem::path& path) : plugin_{path, "seed"} {}

  [[nodiscard]] std::string name() const override { return plugin_.name(); }

  void init(Rng& rng) override { plugin_.adopt(init_(plugin_.host(rng))); }

  /// A cycle is as many selections as there are seeds.
  SeedId select(Rng& rng) override {
    if (++selections_ > seeds_.size()) {
      selections_ = 1;
      ++cycle_;
    }
    plugin_.host(rng);
    return checked("select", select_(plugin_.state()));
  }

  std::optional<SeedId> select_partner(SeedId seed, Rng& rng) override {
    if (select_partner_ == nullptr) return TabledSeedScheduler::select_partner(seed, rng);
    plugin_.host(rng);
    const SeedId partner = select_partner_(plugin_.state(), seed);
    if (partner == BEAGLE_NO_SEED || partner == seed) return std::nullopt;
    return seeds_[checked("select_partner", partner)].length >= 2 ? std::optional{partner} : std::nullopt;
  }

  void report_added(const SeedInfo& seed) override {
    seeds_.add(seed.id, {.length = seed.length});
    BeagleSeedEvent event = event_of(BEAGLE_SEED_ADDED, seed.id, seed.edges);
    event.length = seed.length;
    event.depth = seed.depth;
    event.cost = seed.cost;
    event.path_hash = seed.path_hash;
    event.fuzzed = seed.fuzzed;
    send(event);
  }

  void report_trimmed(SeedId seed, std::uint32_t length, std::uint64_t cost) override {
    TabledSeedScheduler::report_trimmed(seed, length, cost);
    BeagleSeedEvent event = event_of(BEAGLE_SEED_TRIMMED, seed);
    event.length = length;
    event.cost = cost;
    send(event);
  }

  void report_favoured(std::span<const SeedId> favoured) override {
    send(event_of(BEAGLE_SEED_FAVOURED, 0, favoured));
  }

  [[nodiscard]] bool wants_paths() const override { return wants_paths_ != nullptr && *wants_paths_ != 0; }

  void report_paths(SeedId parent, std::span<const std::uint32_t> path_hashes) override {
    if (wants_paths()) send(event_of(BEAGLE_SEED_PATHS, parent, path_hashes));
  }

  void report_stage(const StageReport& stage) override {
    visit_.runs += stage.runs;
    visit_.finds += stage.finds;
    visit_.unique_crashes += stage.unique_crashes;
  }

  void report_visit(SeedId seed) override {
    visit_.seed = seed;
    send(std::exchange(visit_, event_of(BEAGLE_SEED_VISITED, 0)));
  }

  void save(StateWriter& out) const override {
    FieldWriter{out}(cycle_, selections_);
    plugin_.save(out);
  }

  void load(StateReader& in) override {
    const auto cycle = in.get<std::uint64_t>();
    const auto selections = in.get<std::uint64_t>();
    plugin_.load(in.get_list<std::uint8_t>());
    cycle_ = cycle;
    selections_ = selections;
  }

 private:
  void send(const BeagleSeedEvent& event) { report_(plugin_.state(), &event); }

  [[nodiscard]] SeedId checked(const char* function, SeedId seed) const {
    if (seeds_.has(seed)) return seed;
    throw plugin_.misbehaved(
        function,
        format("chose seed %u, which is out of range: it is not among the %zu added", seed, seeds_.size()),
        "Return only seeds that a BEAGLE_SEED_ADDED event has named.");
  }

  Plugin plugin_;
  decltype(beagle_seed_init)* init_ = plugin_.required<decltype(beagle_seed_init)>("init");
  decltype(beagle_seed_select)* select_ = plugin_.required<decltype(beagle_seed_select)>("select");
  decltype(beagle_seed_report)* report_ = plugin_.required<decltype(beagle_seed_report)>("report");
  decltype(beagle_seed_select_partner)* select_partner_ =
      plugin_.optional<decltype(beagle_seed_select_partner)>("select_partner");
  const int* wants_paths_ = plugin_.optional<int>("wants_paths");
  BeagleSeedEvent visit_ = event_of(BEAGLE_SEED_VISITED, 0);
  std::uint64_t selections_ = 0;
};

}  // namespace

std::unique_ptr<SeedScheduler> load_seed_plugin(const std::filesystem::path& path) {
  return std::make_unique<SeedPlugin>(path);
}

}  // namespace beagle
