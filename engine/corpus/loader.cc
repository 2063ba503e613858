#include "engine/corpus/loader.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// Users delete entries, so ids may have gaps. But each costs memory, and a file may claim any id.
constexpr std::size_t kMaxMissingIds = 1'000'000;

}  // namespace

void Loader::list_queue(const OutputFolder& folder, std::vector<SeedFile>& seeds) {
  const std::vector<fs::path> paths = folder.list(Shelf::kQueue);
  std::map<SeedId, std::pair<ParsedName, std::string>> listed;
  for (const fs::path& path : paths) {
    const std::string file_name = path.filename();
    const std::optional<ParsedName> name = parse_name(file_name);
    if (name && name->id < paths.size() + kMaxMissingIds &&
        listed.try_emplace(name->id, *name, file_name).second) {
      continue;
    }
    if (Bytes bytes; read_seed(path, bytes, skipped_)) seeds.push_back({path, std::move(bytes)});
  }
  for (auto& [id, file] : listed) {
    corpus_.list(file.first, std::move(file.second));
    if (!file.first.seed.empty()) earlier_seeds_.emplace(file.first.seed, id);
  }
}

void Loader::load(const std::vector<SeedFile>& seeds, const fs::path& source) {
  const std::size_t entries = corpus_.size();
  const std::size_t total = entries + seeds.size();
  for (std::size_t done = 0; done < total; ++done) {
    observer_.loading(done, total);
    if (done < entries) {
      load_entry(corpus_[static_cast<SeedId>(done)]);
    } else {
      load_seed(seeds[done - entries]);
    }
    evaluator_.poll();
    if (evaluator_.stopping()) return;
  }
  observer_.loading(total, total);
  if (options_.sift_seeds && corpus_.count() == 0) load_seed({"newline", {'\n'}});
  skipped_.summarise();
  evaluator_.poll();
  if (corpus_.count() == 0 && !evaluator_.stopping()) {
    throw skipped_.nothing_usable(source, options_.crash_exploration
                                              ? "Give -i inputs that crash the target, or leave out -C."
                                              : "Add a seed that the target runs to its end. Unless a line "
                                                "above names the cause, try one by hand, and raise -t "
                                                "or -m if it needs more time or memory.");
  }
}

void Loader::load_entry(Entry& entry) {
  if (entry.file_name.empty()) return;
  const fs::path path = corpus_.path_of(entry);
  Bytes bytes;
  if (!read_seed(path, bytes, skipped_)) return;
  const std::optional<RunResult> first = run_once(bytes);
  // It was confirmed when it was found.
  if (!first || (!evaluator_.objective().explores(*first) && !ends_normally(path, bytes, *first))) return;
  if (const std::optional<Calibration> calibration = calibrate(path, bytes, entry.id)) {
    corpus_.admit(entry, std::move(bytes), calibration->result, calibration->variable);
    if (entry.head.empty()) contents_.insert(as_text(entry.bytes));
  }
}

void Loader::load_seed(const SeedFile& seed) {
  if (contents_.contains(as_text(seed.bytes))) return;
  const std::optional<RunResult> first = run_once(seed.bytes);
  if (!first) return;
  // The queue's copy of a seed from an earlier start may have been trimmed, which keeps its path.
  const auto [begin, end] = earlier_seeds_.equal_range(seed_field(seed.path.filename().native()));
  const auto is_copy = [&](const auto& earlier) {
    const Entry& entry = corpus_[earlier.second];
    return entry.usable() && (entry.variable || entry.path_hash == first->path_hash);
  };
  if (evaluator_.objective().explores(*first) && !first->novel && std::any_of(begin, end, is_copy)) return;

  if (options_.sift_seeds && evaluator_.objective().explores(*first)) {
    if (corpus_.count() > 0 && !evaluator_.feedback().is_new(*first)) return;
  } else if (!ends_normally(seed.path, seed.bytes, *first)) {
    return;
  }
  const SeedId id = corpus_.size();
  if (const std::optional<Calibration> calibration = calibrate(seed.path, seed.bytes, id)) {
    corpus_.add_seed(seed.path.filename(), seed.bytes, calibration->result, calibration->variable);
    if (corpus_[id].head.empty()) contents_.insert(as_text(corpus_[id].bytes));
  }
}

/// Comes before calibration, where an input that hangs would do so many times, and where whatever the target
/// sets up on first use would count as unstable.
std::optional<RunResult> Loader::run_once(ByteView bytes) {
  require_leave_for_options(bytes, options_.target);
  batch_.clear();
  batch_.add(bytes);
  evaluator_.run(batch_, Detail::kTrace);
  if (batch_.results().empty()) return std::nullopt;
  return batch_.results()[0];
}

bool Loader::ends_normally(const fs::path& path, ByteView bytes, const RunResult& first) {
  const bool timed_out = first.outcome == Outcome::kTimeout;
  if (timed_out) findings_.count(first);
  if (timed_out && evaluator_.timeout() >= options_.hang_timeout) {
    bugs_.seed_hung(bytes);
    skip(path, first);
    return false;
  }
  const ByteView as_run = evaluator_.as_run(bytes);
  if (as_run.empty()) {
    skipped_.add(path, "is rejected by the post-processing library.");
    return false;
  }
  const std::optional<RunResult> fresh = evaluator_.confirm(as_run, first);
  if (!fresh) return false;
  const Objective& objective = evaluator_.objective();
  if (objective.is_finding(*fresh) || timed_out) {
    const bool crashed = objective.is_finding(*fresh) && fresh->outcome != Outcome::kTimeout;
    if (crashed) bugs_.seed_crashed(path, as_run);
    if (fresh->outcome == Outcome::kTimeout) bugs_.seed_hung(bytes);
    skip(path, timed_out && !crashed ? first : *fresh);
    return false;
  }
  if (!objective.explores(*fresh)) {
    skipped_.add(path, "does not crash, and -C explores crashes.");
    return false;
  }
  // What ran before it is to blame.
  if (first.outcome == Outcome::kCrash && objective.is_finding(first))
    findings_.judge({bytes, first, {}, evaluator_.runs()}, 0);
  return true;
}

std::optional<Calibration> Loader::calibrate(const fs::path& path, ByteView bytes, SeedId id) {
  const RunResult& first = batch_.results()[0];
  if (evaluator_.objective().explores(first)) evaluator_.feedback().settle(first, first);
  std::optional<Calibration> calibration = assessor_.calibrate(bytes, {.parent = id});
  if (!calibration && !evaluator_.stopping()) {
    skipped_.add(path, "crashes or times out when it is run again.");
  }
  return calibration;
}

void Loader::skip(const fs::path& path, const RunResult& result) {
  std::string reason = format("results in a crash (signal %u).", unsigned{result.signal});
  if (result.outcome == Outcome::kTimeout) {
    reason = "results in a timeout (" + std::to_string(evaluator_.timeout().count()) + " ms).";
  } else if (result.outcome == Outcome::kOutOfMemory) {
    reason = "runs out of memory (" + std::to_string(options_.target.resident_limit >> 20) + " MB).";
  } else if (result.signal == 0) {
    reason = "results in a crash (an exit code that counts as one).";
  }
  if (options_.strict_seeds) {
    throw UserError{{.problem = "Test case " + quote(path.native()) + " " + reason,
                     .cause = "AFL_EXIT_ON_SEED_ISSUES makes that an error.",
                     .remedy = "Remove the seed, or unset the variable to have it skipped."}};
  }
  skipped_.add(path, reason);
}

}  // namespace beagle
