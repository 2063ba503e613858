#include "engine/campaign.h"

#include <random>
#include <thread>
#include <utility>

#include "base/process.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/wire/features.h"
#include "engine/advice.h"
#include "engine/change/aimed_scheduler.h"
#include "engine/fuzzer.h"
#include "engine/mutation/dictionary.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

Tokens load_tokens(const CampaignOptions& options, CampaignObserver& observer) {
  std::vector<Bytes> all;
  for (const std::string& argument : options.dictionaries) {
    std::vector<Bytes> tokens =
        load_dictionary(argument, [&](const std::string& line) { observer.warning(line); });
    observer.notice(format("Loaded %zu token%s from %s.", tokens.size(), tokens.size() == 1 ? "" : "s",
                           quote(argument).c_str()));
    std::ranges::move(tokens, std::back_inserter(all));
  }
  return Tokens{std::move(all)};
}

std::vector<SeedFile> gather_seeds(const CampaignOptions& options, CampaignObserver& observer) {
  if (options.read_seeds) return options.read_seeds();
  const fs::path& root = options.output;
  const bool resumes = !options.fresh && holds_campaign(root);
  SkippedSeeds skipped{observer};
  if (!options.seeds) {
    if (resumes) return {};
    // A new instance joins its peers, whose finds it will import.
    if (options.sync.with_peers) {
      std::vector<SeedFile> seeds = seeds_of_campaign(shared_folder_of(root), skipped);
      if (!seeds.empty()) return seeds;
    }
    throw UserError{{.problem = "There is nothing to resume in " + quote(root.native()) + ".",
                     .cause = options.fresh ? "'-i -' only resumes, and --fresh asks for a new campaign."
                                            : "'-i -' only resumes, and that folder has no queue.",
                     .remedy = "Check -o, or give -i a folder of seeds."}};
  }
  std::vector<SeedFile> seeds =
      read_seeds(*options.seeds, options.sync.with_peers ? shared_folder_of(root) : root, skipped);
  skipped.summarise();
  if (seeds.empty() && !resumes) {
    if (options.classic || !skipped.only_empty()) {
      throw skipped.nothing_usable(*options.seeds,
                                   "Put at least one sample input there, of 1 byte to 1 MiB.");
    }
    observer.notice("There is no sample input in " + quote(options.seeds->native()) +
                    ", so starting from one byte. Real samples reach more code sooner.");
    seeds.push_back({"one_byte", {'0'}});
  }
  return seeds;
}

void shuffle(std::vector<SeedFile>& seeds, std::uint64_t random_seed) {
  Rng rng{random_seed};
  for (auto left = static_cast<std::uint32_t>(seeds.size()); left > 1; --left) {
    std::swap(seeds[left - 1], seeds[rng.below(left)]);
  }
}

/// A bitmap has a bit cleared for each bucket seen.
void add_bitmap(SeenCoverage& seen, const fs::path& path) {
  const Bytes unseen = read_small_file(path, wire::kFeatures.first);
  for (std::uint32_t edge = 0; edge < unseen.size(); ++edge) {
    const Hit buckets = make_hit(edge, static_cast<std::uint8_t>(~unseen[edge]));
    if (bucket_of(buckets) != 0) seen.add({&buckets, 1});
  }
}

/// Null without --diff, or if it changes none of the program.
std::shared_ptr<const Aim> take_aim(const CampaignOptions& options, const Evaluator& evaluator,
                                    CampaignObserver& observer) {
  if (!options.diff) return nullptr;
  const std::string& program = options.target.command.front();
  const SourceMap map = SourceMap::read(require_program(program), evaluator.map_layout());
  if (std::ranges::all_of(map.blocks, [](const SourceMap::Block& block) { return block.lines.empty(); })) {
    throw UserError{
        {.problem = "--diff cannot find any source line in " + quote(program) + ".",
         .cause = "It was built without debug information or by another compiler, or was stripped.",
         .remedy = "Build it with Beagle's afl-cc and -g."}};
  }
  auto aim = std::make_shared<const Aim>(*options.diff, map);
  if (options.advises && aim->goals() == 0)
    observer.warning("The diff changes no line that has code in the target, so all of it is fuzzed alike.");
  if (aim->goals() == 0) return nullptr;
  if (options.advises)
    observer.notice("Aiming at the changed lines in " + count_of(aim->goals(), "function.", "functions."));
  return aim;
}

/// Makes `folder` ready to write, and gives the state of the campaign that goes on in it, if one does.
SavedState open_campaign(OutputFolder& folder, const CampaignOptions& options, CampaignObserver& observer) {
  SavedState state;
  if (options.fresh) {
    if (const std::optional<fs::path> aside = folder.move_campaign_aside()) {
      observer.notice("Moved the earlier campaign aside, to " + quote(aside->native()) + ".");
    }
  } else if (holds_campaign(folder.root())) {
    state = read_state(folder.state_path(), observer);
    observer.resuming(folder.root());
  }
  folder.prepare();
  remember_sandbox(folder.root(), options.target);
  return state;
}

}  // namespace

std::function<bool()> wait_for_folder(const CampaignOptions& options, CampaignObserver& observer) {
  return [&, clock = CampaignClock{}, told = false]() mutable {
    using namespace std::chrono_literals;
    if (clock.elapsed() >= options.lock_patience || observer.stop_requested()) return false;
    if (clock.elapsed() > 2s && !std::exchange(told, true))
      observer.notice("Waiting for an earlier fuzzer to let go of " + quote(options.output.native()) + ".");
    std::this_thread::sleep_for(100ms);
    return true;
  };
}

void check_campaign(const CampaignOptions& options) {
  CampaignObserver silent;
  gather_seeds(options, silent);
  load_tokens(options, silent);
  Evaluator evaluator{{options.target}, {}};
  if (options.bitmap) add_bitmap(evaluator.seen(), *options.bitmap);
  take_aim(options, evaluator, silent);
}

CampaignResult run_campaign(const CampaignOptions& options, Schedulers& schedulers,
                            CampaignObserver& observer, BugKeeper& bugs,
                            const ExecutorFactory& start_target) {
  const CampaignClock clock;
  const std::uint64_t random_seed = options.random_seed ? *options.random_seed : std::random_device{}();
  // All that can go wrong with the command line comes before anything is written.
  std::vector<SeedFile> seeds = gather_seeds(options, observer);
  if (options.shuffle_seeds) shuffle(seeds, random_seed);
  Tokens tokens = load_tokens(options, observer);
  Evaluator evaluator{options,
                      {.keep_going = [&] { return !observer.stop_requested(); },
                       .notice = [&](const std::string& line) { observer.notice(line); }},
                      static_cast<std::uint32_t>(random_seed),
                      start_target};
  if (options.bitmap) add_bitmap(evaluator.seen(), *options.bitmap);
  for (const auto& mutator : evaluator.mutators().all()) {
    if (const std::optional<std::string> line = mutator->ignored_hooks()) observer.warning(*line);
  }
  if (options.advises && options.custom_mutators_only && !evaluator.has_custom_mutator())
    observer.warning("AFL_CUSTOM_MUTATOR_ONLY is ignored, since no custom mutator is loaded.");
  if (const std::optional<std::string> advice =
          options.advises ? advice_on_libraries(options.target) : std::nullopt)
    observer.notice(*advice);
  const std::shared_ptr<const Aim> aim = take_aim(options, evaluator, observer);
  if (aim) schedulers.seed = aimed(std::move(schedulers.seed), aim);

  OutputFolder folder{options.output, wait_for_folder(options, observer)};
  const SavedState state = open_campaign(folder, options, observer);
  bugs.opened(folder.root());
  Fuzzer fuzzer{options, schedulers,        observer, bugs,        evaluator,
                folder,  std::move(tokens), clock,    random_seed, aim.get()};
  const Status status = fuzzer.run(state, std::move(seeds));
  return {evaluator.stop_reason().value_or(StopReason::kRequested), status};
}

}  // namespace beagle
