// An ordinary campaign in a scratch folder, which the user sees as libFuzzer's.

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cinttypes>
#include <random>
#include <sstream>

#include "base/files.h"
#include "base/scratch_folder.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/text_file.h"
#include "engine/campaign.h"
#include "engine/mutation/dictionary.h"
#include "engine/storage/file_names.h"
#include "engine/time_share.h"
#include "tools/libfuzzer/corpus_files.h"
#include "tools/libfuzzer/finds.h"
#include "tools/libfuzzer/reproducer.h"

namespace beagle::libfuzzer {
namespace {

namespace fs = std::filesystem;

/// Turns what a campaign tells into libFuzzer's output, and stops it at the first fault.
class Session : public CampaignObserver, public BugKeeper {
 public:
  /// `first_runs` are those of the seeds and the empty input.
  Session(const Request& request, const fs::path& scratch, std::size_t max_length, std::uint64_t first_runs,
          Tally* shared)
      : request_{request},
        first_runs_{first_runs},
        shared_{shared},
        finds_{request, max_length},
        reproducer_{request, scratch} {}

  void notice(const std::string& message) override {
    // The dictionary has libFuzzer's own line.
    if (!message.starts_with("Loaded ")) say("INFO: " + message);
  }
  void warning(const std::string& message) override {
    if (!status_) say("WARNING: " + message);
  }
  void loading(std::size_t done, std::size_t /*total*/) override { finds_.tally.runs = done + 1; }
  bool stop_requested() override { return status_ || asked_to_stop_ || beagle::stop_requested(); }

  void queued(const Entry& entry, const RunResult& result, std::uint64_t runs) override {
    if (status_) return;
    if (started_) finds_.tally.runs = first_runs_ + runs;
    const bool is_new = entry.id >= std::exchange(next_id_, std::max(next_id_, entry.id + 1));
    const bool to_save = finds_.note(entry, result);
    if (is_new && result.left_unfreed_blocks()) {
      // A leak in the corpus would stop every later start.
      unfreed_.push_back(entry.bytes);
      to_save_.push_back(to_save ? std::optional{entry.id} : std::nullopt);
    } else if (to_save) {
      finds_.save(entry.id, entry.bytes);
    }
  }

  void empty_input_left_blocks() override {
    unfreed_.emplace_back();
    to_save_.emplace_back();
  }

  void progress(const Status& status) override {
    if (status_) return;
    finds_.tally.runs = first_runs_ + status.mutant_runs;
    if (!std::exchange(started_, true)) {
      check_for_leaks();
      if (!status_) finds_.print("INITED");
    }
    if (std::bit_floor(finds_.tally.runs) > last_pulse_ && finds_.seconds() >= 2) finds_.print("pulse");
    last_pulse_ = std::bit_floor(finds_.tally.runs);
    reproducer_.relay_reports();
    std::error_code error;
    asked_to_stop_ |= take_skip_signal() || fs::exists(request_.flags.stop_file, error);
    if (shared_ != nullptr) *shared_ = finds_.tally;
  }

  void take_time(const std::function<bool()>& /*keep_going*/) override {
    if (unfreed_.empty() || !leak_checking_.allows()) return;
    const auto start = TimeShare::Clock::now();
    check_for_leaks();
    leak_checking_.charge(start);
  }

  void finding(FindingKind kind, const fs::path& path) override {
    std::vector<Bytes> inputs;
    if (kind == FindingKind::kSequenceCrash) {
      const fs::path folder = path.parent_path().parent_path() / "sequences";
      for (const fs::path& file : list_folder(folder / id_field(parse_id(path.filename().native()).value())))
        inputs.push_back(read_file(file));
    } else {
      inputs.push_back(read_file(path));
    }
    fault(inputs, kind == FindingKind::kHang          ? Ending::Kind::kTimeout
                  : kind == FindingKind::kOutOfMemory ? Ending::Kind::kOutOfMemory
                                                      : Ending::Kind::kCrash);
  }
  void seed_crashed(const fs::path& /*path*/, ByteView bytes) override {
    fault(std::array{Bytes{bytes.begin(), bytes.end()}}, Ending::Kind::kCrash);
  }
  void seed_hung(ByteView bytes) override {
    fault(std::array{Bytes{bytes.begin(), bytes.end()}}, Ending::Kind::kTimeout);
  }

  /// Gives the exit status.
  int close(const Status& last) {
    if (started_) finds_.tally.runs = first_runs_ + last.mutant_runs;
    check_for_leaks();
    reproducer_.relay_reports();
    if (shared_ != nullptr) *shared_ = finds_.tally;
    if (!status_ && beagle::stop_requested()) status_ = shared_ != nullptr ? 0 : interrupted();
    if (!status_ && last.waiting_timeouts > 0) {
      say(format("WARNING: %u slow input(s) were stopped early, and may or may not exceed -timeout",
                 last.waiting_timeouts));
    }
    if (!status_ && shared_ == nullptr) {
      reproducer_.feed_profile(request_.inputs);
      finds_.print("DONE");
      if (request_.flags.verbosity != 0)
        say(format("Done %" PRIu64 " runs in %" PRIu64 " second(s)", finds_.tally.runs, finds_.seconds()));
    }
    if (request_.flags.print_final_stats != 0 && shared_ == nullptr)
      finds_.print_final_statistics(last.slowest_run);
    return status_.value_or(0);
  }

 private:
  void fault(std::span<const Bytes> inputs, Ending::Kind seen) {
    if (status_) return;
    const Ending ending = reproducer_.report(inputs, seen);
    const wire::libfuzzer::Flags& flags = request_.flags;
    const auto count = [&](std::uint64_t& faults, long ignored) {
      ++faults;
      if (shared_ == nullptr || ignored == 0) status_ = ending.status;
    };
    if (ending.kind == Ending::Kind::kTimeout) return count(finds_.tally.timeouts, flags.ignore_timeouts);
    if (ending.kind == Ending::Kind::kOutOfMemory)
      return count(finds_.tally.out_of_memory, flags.ignore_ooms);
    count(finds_.tally.crashes, flags.ignore_crashes);
  }

  /// Nearly always one process clears them all.
  void check_for_leaks() {
    const bool all_clear =
        unfreed_.empty() || status_ || reproducer_.try_out(unfreed_).kind == Ending::Kind::kClean;
    for (std::size_t i = 0; i < unfreed_.size() && !status_; ++i) {
      const std::span<const Bytes> input{&unfreed_[i], 1};
      const Ending ending = all_clear ? Ending{} : reproducer_.try_out(input);
      if (ending.kind != Ending::Kind::kClean) {
        if (leaks_.insert(ending.signature()).second) fault(input, ending.kind);
      } else if (to_save_[i]) {
        finds_.save(*to_save_[i], unfreed_[i]);
      }
    }
    unfreed_.clear();
    to_save_.clear();
  }

  const Request& request_;
  const std::uint64_t first_runs_;
  Tally* const shared_;
  Finds finds_;
  Reproducer reproducer_;
  /// Entries that wait for check_for_leaks(), and the ids of those that are then to be saved.
  std::vector<Bytes> unfreed_;
  std::vector<std::optional<SeedId>> to_save_;
  std::set<std::string> leaks_;
  TimeShare leak_checking_{30, std::chrono::milliseconds{500}};
  SeedId next_id_ = 0;
  std::uint64_t last_pulse_ = 0;
  bool started_ = false, asked_to_stop_ = false;
  /// Once a fault has ended it.
  std::optional<int> status_;
};

std::vector<fs::path> named_seeds(std::string list) {
  if (list.starts_with('@')) list = join(text_lines(read_small_file(list.substr(1), 64U << 20)), ",");
  std::vector<fs::path> files;
  std::istringstream names{list};
  for (std::string name; std::getline(names, name, ',');) {
    // One that is missing must not pass for one that has gone.
    if (!name.empty() && open_file(name, O_RDONLY)) files.emplace_back(name);
  }
  return files;
}

/// Cuts them to -max_len, or else chooses that as libFuzzer does.
std::vector<SeedFile> load_seeds(const Request& request, std::uint32_t& max_length) {
  constexpr std::uint32_t kLeastMaxLength = 4096;
  std::vector<fs::path> files = corpus_files(request.inputs);
  std::ranges::move(named_seeds(request.flags.seed_inputs), std::back_inserter(files));
  const bool given = request.flags.max_len > 0;
  max_length = given ? static_cast<std::uint32_t>(request.flags.max_len) : wire::kMaxInputSize;
  std::vector<SeedFile> seeds;
  std::size_t least = SIZE_MAX, most = 0, total = 0;
  for (fs::path& file : files) {
    Bytes bytes = read_start(file, max_length);
    if (bytes.empty()) continue;
    least = std::min(least, bytes.size());
    most = std::max(most, bytes.size());
    total += bytes.size();
    seeds.push_back({std::move(file), std::move(bytes)});
  }
  if (!given) {
    max_length = std::max(static_cast<std::uint32_t>(most), kLeastMaxLength);
    say(format("INFO: -max_len is not provided; libFuzzer will not generate inputs larger than %u bytes",
               max_length));
  }
  if (seeds.empty()) {
    say("INFO: A corpus is not provided, starting from an empty corpus");
    return {{"newline", {'\n'}}};
  }
  say(format("INFO: seed corpus: files: %zu min: %zub max: %zub total: %zub rss: %ldMb", seeds.size(), least,
             most, total, peak_megabytes()));
  return seeds;
}

std::unique_ptr<Executor> start_harness(const TargetOptions& target, const SeenCoverage& seen,
                                        ExecutorHooks hooks) {
  std::unique_ptr<Executor> executor = make_executor(target, seen, std::move(hooks));
  const std::uint32_t edges = executor->edge_count();
  if (edges == 0) {
    say("WARNING: the harness has no coverage, so fuzzing is blind. Compile it with "
        "-fsanitize=fuzzer-no-link.");
  } else {
    say(format("INFO: Loaded %zu modules   (%u inline 8-bit counters): %u",
               executor->inspector()->map_layout().libraries.size() + 1, edges, edges));
  }
  return executor;
}

}  // namespace

int fuzz(const Request& request, Tally* tally) {
  const wire::libfuzzer::Flags& flags = request.flags;
  const ScratchFolder scratch{fs::absolute(fs::temp_directory_path())};
  CampaignOptions options;
  static_cast<EvaluatorOptions&>(options) = request.evaluator_options(scratch.path());
  options.output = scratch.path() / "campaign";
  options.checking = {.automatic = false};
  options.checkpoint_interval = std::chrono::minutes{1};
  options.only_ascii = flags.only_ascii != 0;
  options.sift_seeds = flags.keep_seed == 0;
  options.limits_only_mutants = options.awaits_hangs = options.confirms_in_place = true;
  options.custom_mutators_only = true;
  options.advises = options.stores_queue = false;
  options.random_seed = flags.seed != 0 ? static_cast<std::uint64_t>(flags.seed) : std::random_device{}();
  say(format("INFO: Seed: %" PRIu64, *options.random_seed));
  if (*flags.dict != '\0') {
    options.dictionaries = {flags.dict};
    say(format("Dictionary: %zu entries", load_dictionary(flags.dict, [](const std::string&) {}).size()));
  }
  // What others add comes at no fixed time, and would keep -seed and -runs from repeating a campaign.
  const bool repeatable = flags.seed != 0 && flags.runs >= 0 && flags.fork <= 1 && flags.jobs <= 1;
  if (flags.reload != 0 && !request.inputs.empty() && !repeatable)
    options.sync = {.foreign = {request.inputs.front()}, .foreign_are_seeds = true};

  std::vector<SeedFile> seeds = load_seeds(request, options.max_length);
  const std::uint64_t first_runs = seeds.size() + 1;
  options.read_seeds = [&] { return std::move(seeds); };
  if (flags.runs >= 0)
    options.max_runs = std::max(static_cast<std::uint64_t>(flags.runs), first_runs) - first_runs;
  if (flags.max_total_time > 0) options.max_time = std::chrono::seconds{flags.max_total_time};

  Session session{request, scratch.path(), options.max_length, first_runs, tally};
  Schedulers schedulers = make_schedulers({});
  return session.close(run_campaign(options, schedulers, session, session, start_harness).status);
}

}  // namespace beagle::libfuzzer
