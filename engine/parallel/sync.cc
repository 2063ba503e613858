#include "engine/parallel/sync.h"

#include <thread>

namespace beagle {
namespace {

using namespace std::chrono_literals;

constexpr auto kExchangeInterval = 50ms;
/// Each source is looked at this often, if the share of the time allows.
constexpr auto kRoundInterval = 200ms;
constexpr std::size_t kCursorsPerCheckpoint = 8;

/// Adds its lifetime to a total.
class Stopwatch {
 public:
  explicit Stopwatch(std::chrono::nanoseconds& total) : total_{total} {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::nanoseconds& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

Sync::Sync(Evaluator& evaluator, Assessor& assessor, Corpus& corpus, const SyncOptions& options,
           OutputFolder& folder)
    : evaluator_{evaluator},
      waits_at_start_{!options.foreign_are_seeds},
      main_marker_{folder.root() / "is_main_node"},
      sources_{options, folder},
      importer_{evaluator, assessor, corpus, options, sources_},
      // The first two are what sync costs when nothing is new: 1% at most.
      looking_{200, 25ms},
      listing_{200, 20ms},
      importing_{2, 1s} {
  if (options.with_peers) folder.keep_journal();
  ::unlink(main_marker_.c_str());  // A killed main instance has left it.
  if (options.main) folder.save_report(main_marker_, {});
}

Sync::~Sync() { ::unlink(main_marker_.c_str()); }

void Sync::begin() {
  {
    const Stopwatch stopwatch{time_};
    sources_.discover();
    importer_.begin();
  }
  exchange();
  // Even a short campaign should get what AFL has saved.
  bool settling = false;
  for (std::size_t i = 0; i < sources_.size(); ++i) settling |= sources_[i].has_offers();
  if (!settling || !waits_at_start_) return;
  const Clock::time_point end = Clock::now() + Inbox::kSettlingTime;
  for (; Clock::now() < end && !evaluator_.stopping(); evaluator_.poll()) {
    std::this_thread::sleep_for(20ms);
  }
  exchange();
}

void Sync::between_batches() {
  if (Clock::now() >= next_exchange_) exchange();
}

void Sync::between_visits() {
  between_batches();
  if (!importing_.allows()) return;
  const Stopwatch stopwatch{time_};
  const Clock::time_point start = Clock::now();
  importer_.adopt_trimmed();
  importing_.charge(start);
}

void Sync::exchange() {
  for (bool more = true, first = true; more && !evaluator_.stopping(); first = false) {
    const Stopwatch stopwatch{time_};
    if (first) look();
    more = importing_.allows() && ((listing_.allows() && list_next()) || import_next());
  }
  next_exchange_ = Clock::now() + kExchangeInterval;
}

void Sync::look() {
  while (looking_.allows()) {
    const Clock::time_point start = Clock::now();
    if (to_look_ < sources_.size()) {
      sources_[to_look_++].look();
    } else if (start >= next_round_) {
      next_round_ = start + kRoundInterval;
      to_look_ = 0;
      sources_.discover();
    } else {
      return;
    }
    looking_.charge(start);
  }
}

bool Sync::list_next() {
  // Names must not pile up faster than their files are read.
  const Clock::time_point start = Clock::now();
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].watched() && sources_[i].ready(start)) return false;
  }
  for (std::size_t left = sources_.size(); left > 0; --left) {
    Source& source = sources_[to_list_++ % sources_.size()];
    if (!source.needs_listing()) continue;
    const double share_new = source.list();
    if (!source.has_offers()) source.commit();
    const Clock::duration took = Clock::now() - start;
    const auto on_new = std::chrono::duration_cast<Clock::duration>(took * share_new);
    importing_.charge(start, on_new);
    listing_.charge(start, took - on_new);
    return true;
  }
  return false;
}

bool Sync::import_next() {
  const Clock::time_point start = Clock::now();
  for (std::size_t left = sources_.size(); left > 0; --left) {
    Source& source = sources_[to_import_++ % sources_.size()];
    if (!source.ready(start)) continue;
    importer_.import_from(source);
    importing_.charge(start);
    return true;
  }
  return false;
}

void Sync::load(StateReader& in) {
  time_ = std::chrono::nanoseconds{in.get<std::int64_t>()};
  sources_.load(in);
}

void Sync::save(StateWriter& out) const {
  out.put<std::int64_t>(time_.count());
  sources_.save(out);
}

void Sync::write_cursors(bool last) {
  const Stopwatch stopwatch{time_};
  const Clock::time_point start = Clock::now();
  sources_.write_cursors(last ? SIZE_MAX : kCursorsPerCheckpoint);
  looking_.charge(start);
}

}  // namespace beagle
