// Starts a small campaign from one entry, to which nothing else counts as seen. It finds the old edges again
// by other inputs, and some of those lead further.

#include "engine/stages/tactics/tactic.h"

namespace beagle {
namespace {

/// Steps without a new edge of its own, after which it starts from another entry.
constexpr std::uint32_t kPatience = 64;

class RestartTactic : public Tactic {
 public:
  explicit RestartTactic(Visit& visit) : Tactic{visit, "restart"} {}

  void step() override {
    if (pool_.empty() || ++idle_steps_ > kPatience || bytes_ > kMaxBytes) return start_again();
    const Specimen parent = pool_[recent_index(pool_.size())];
    // A donor from the queue would hand it the old ways to each edge.
    prepare_mutants(parent, kMutantsPerStep, pool_[recent_index(pool_.size())].bytes);
    run_for(parent);
  }

 private:
  void start_again() {
    pool_.clear();
    bytes_ = 0;
    seen_.assign(visit_.evaluator().edge_count(), 0);
    for (std::uint32_t edge = 0; edge < seen_.size(); ++edge) {
      if (visit_.evaluator().seen().unstable(edge)) seen_[edge] = 0xff;
    }
    const Entry& entry = random_favourite();
    prepare_copy(entry);
    run_for({entry.bytes, entry.id});
  }

  void run_for(const Specimen& parent) {
    visit_.explore(Detail::kNovelty, &seen_);
    const std::span<const RunResult> results = visit_.batch().results();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].novel || !visit_.evaluator().objective().explores(results[i]) ||
          !note(results[i].trace))
        continue;
      pool_.push_back(child_of(parent, i));
      bytes_ += pool_.back().bytes.size();
      idle_steps_ = 0;
    }
  }

  /// Gives whether an edge is new. Nothing counts as seen here that the campaign has yet to keep.
  bool note(Trace trace) {
    bool is_new = false;
    for (const Hit hit : hits_between(trace, 0, static_cast<std::uint32_t>(seen_.size()))) {
      const std::uint8_t kept = visit_.evaluator().seen().buckets(edge_of(hit));
      is_new |= std::exchange(seen_[edge_of(hit)], kept) == 0 && kept != 0;
    }
    return is_new;
  }

  Bytes seen_;
  std::vector<Specimen> pool_;
  std::size_t bytes_ = 0;
  std::uint32_t idle_steps_ = 0;
};

}  // namespace

std::unique_ptr<Tactic> restart_tactic(Visit& visit) { return std::make_unique<RestartTactic>(visit); }

}  // namespace beagle
