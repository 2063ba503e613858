// -merge=1.

#include <array>

#include "base/scratch_folder.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/corpus/cover.h"
#include "tools/libfuzzer/actions.h"
#include "tools/libfuzzer/corpus_files.h"
#include "tools/libfuzzer/reproducer.h"

namespace beagle::libfuzzer {
namespace {

namespace fs = std::filesystem;

class Merger {
 public:
  Merger(const Request& request, const fs::path& scratch)
      : max_length_{request.flags.max_len > 0 ? static_cast<std::size_t>(request.flags.max_len)
                                              : wire::kMaxInputSize},
        evaluator_{with_full_timeout(request.evaluator_options(scratch)), evaluator_hooks()},
        reproducer_{request, scratch} {}

  /// Gives `take` the coverage of each file that runs to its end, and reports the others.
  void run(std::span<const fs::path> files, const std::function<void(std::size_t, Trace)>& take) {
    Batch batch;
    for (std::size_t done = 0; done < files.size() && !stop_requested(); done += batch.size()) {
      for (batch.clear(); !batch.full() && done + batch.size() < files.size();)
        batch.add(read(files[done + batch.size()]));
      evaluator_.run(batch, Detail::kTrace);
      for (std::size_t i = 0; i < batch.results().size(); ++i) {
        const RunResult& result = batch.results()[i];
        if (result.outcome == Outcome::kOk) {
          take(done + i, coverage_of(result));
          continue;
        }
        say("WARNING: " + quote(files[done + i].native()) + " fails, and is left out:");
        reproducer_.report(std::array{read(files[done + i])},
                           result.outcome == Outcome::kTimeout       ? Ending::Kind::kTimeout
                           : result.outcome == Outcome::kOutOfMemory ? Ending::Kind::kOutOfMemory
                                                                     : Ending::Kind::kCrash);
      }
      reproducer_.relay_reports();
    }
  }

  [[nodiscard]] Bytes read(const fs::path& file) const { return read_start(file, max_length_); }
  [[nodiscard]] Reproducer& reproducer() { return reproducer_; }
  [[nodiscard]] bool has_coverage() const { return evaluator_.edge_count() > 0; }

 private:
  static EvaluatorOptions with_full_timeout(EvaluatorOptions options) {
    options.timeout = options.hang_timeout;
    return options;
  }

  /// The edges, and after them the harness's extra counters.
  Trace coverage_of(const RunResult& result) {
    hits_.assign(result.trace.begin(), result.trace.end());
    for (const Hit hit : result.features) {
      if (edge_of(hit) >= wire::kExtraCounters.first)
        hits_.push_back(
            make_hit(evaluator_.edge_count() + edge_of(hit) - wire::kExtraCounters.first, bucket_of(hit)));
    }
    return hits_;
  }

  const std::size_t max_length_;
  Evaluator evaluator_;
  Reproducer reproducer_;
  std::vector<Hit> hits_;
};

}  // namespace

int merge(const Request& request) {
  if (request.inputs.size() < 2) {
    say("INFO: Merge requires two or more corpus dirs");
    return 0;
  }
  const ScratchFolder scratch{fs::absolute(fs::temp_directory_path())};
  const std::vector<fs::path> kept = corpus_files(std::span{request.inputs}.first(1));
  const std::vector<fs::path> offered = corpus_files(std::span{request.inputs}.subspan(1));
  say(format("MERGE-OUTER: %zu files, %zu in the initial corpus, 0 processed earlier",
             kept.size() + offered.size(), kept.size()));
  Merger merger{request, scratch.path()};
  Cover cover;
  merger.run(kept, [&](std::size_t, Trace trace) { cover.take_for_granted(trace); });
  merger.run(offered, [&](std::size_t index, Trace trace) { cover.add(index, trace); });
  merger.reproducer().feed_profile(request.inputs);
  if (stop_requested()) return interrupted();

  if (!merger.has_coverage())
    say("WARNING: the harness has no coverage, so nothing is new. Compile it with "
        "-fsanitize=fuzzer-no-link.");
  const std::vector<std::size_t> chosen = cover.choose();
  for (const std::size_t index : chosen) add_to_corpus(request.inputs.front(), merger.read(offered[index]));
  say(format("MERGE-OUTER: %zu new files with %zu new features added; %zu new coverage edges", chosen.size(),
             cover.pair_count(), cover.edge_count()));
  return 0;
}

}  // namespace beagle::libfuzzer
