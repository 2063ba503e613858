#pragma once

#include <cstddef>

#include "engine/parallel/importer.h"
#include "engine/parallel/sources.h"
#include "engine/time_share.h"

namespace beagle {

/// A campaign's exchange of finds with other fuzzers: when to look for news, to list folders and to import.
/// Each of the three has its own share of the time, so no number of peers can crowd out fuzzing. It draws no
/// random number, and with nothing to import it changes nothing in a campaign.
class Sync {
 public:
  /// Opens the campaign to its peers. Comes before any entry is saved.
  Sync(Evaluator& evaluator, Assessor& assessor, Corpus& corpus, const SyncOptions& options,
       OutputFolder& folder);
  Sync(const Sync&) = delete;
  Sync& operator=(const Sync&) = delete;
  ~Sync();

  /// Once the queue is loaded: imports what is there already, as far as a few seconds allow.
  void begin();
  /// Does what is due, which is nearly always nothing.
  void between_batches();
  void between_visits();

  /// Spent here, earlier starts included.
  [[nodiscard]] std::chrono::milliseconds time() const {
    return std::chrono::floor<std::chrono::milliseconds>(time_);
  }

  /// Comes before begin().
  void load(StateReader& in);
  void save(StateWriter& out) const;
  /// Keeps AFL's cursors close to the saved state, and equal to it the `last` time.
  void write_cursors(bool last);

 private:
  using Clock = TimeShare::Clock;

  void exchange();
  void look();
  /// Each takes one step with the next source that needs it, and says whether there was one.
  bool list_next();
  bool import_next();

  Evaluator& evaluator_;
  const bool waits_at_start_;
  std::chrono::nanoseconds time_{};
  const std::filesystem::path main_marker_;
  Sources sources_;
  Importer importer_;
  TimeShare looking_;
  TimeShare listing_;
  TimeShare importing_;
  Clock::time_point next_exchange_{};
  Clock::time_point next_round_{};
  /// Whose turn it is.
  std::size_t to_look_ = 0;
  std::size_t to_list_ = 0;
  std::size_t to_import_ = 0;
};

}  // namespace beagle
