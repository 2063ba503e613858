#include "engine/campaign.h"

#include <random>
#include <thread>
#include <utility>

#include "base/text.h"
#include "base/text_file.h"
#include "engine/fuzzer.h"
#include "engine/mutation/dictionary.h"
#include "engine/stages/custom.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

std::uint64_t draw_seed() { return std::random_device{}(); }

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

/// AFL++ keeps a lone instance in OUT/default.
fs::path instance_folder(const CampaignOptions& options) {
  const fs::path nested = options.output / "default";
  const bool only_nested =
      !OutputFolder::holds_campaign(options.output) && OutputFolder::holds_campaign(nested);
  return only_nested && !options.seeds ? nested : options.output;
}

std::vector<SeedFile> gather_seeds(const CampaignOptions& options, const fs::path& root,
                                   CampaignObserver& observer) {
  const bool resumes = !options.fresh && OutputFolder::holds_campaign(root);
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
  const Bytes unseen = read_small_file(path, wire::kMaxEdges);
  for (std::uint32_t edge = 0; edge < unseen.size(); ++edge) {
    const Hit buckets = make_hit(edge, static_cast<std::uint8_t>(~unseen[edge]));
    if (bucket_of(buckets) != 0) seen.add({&buckets, 1});
  }
}

/// Makes `folder` ready to write, and gives the state of the campaign that goes on in it, if one does.
SavedState open_campaign(OutputFolder& folder, const CampaignOptions& options, CampaignObserver& observer) {
  SavedState state;
  if (options.fresh) {
    if (const std::optional<fs::path> aside = folder.move_campaign_aside()) {
      observer.notice("Moved the earlier campaign aside, to " + quote(aside->native()) + ".");
    }
  } else if (OutputFolder::holds_campaign(folder.root())) {
    state = read_state(folder.state_path(), observer);
    observer.resuming(folder.root());
  }
  folder.prepare();
  observer.opened(folder.root());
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

void check_campaign(const CampaignOptions& options, const ExecutorFactory& start_target) {
  CampaignObserver silent;
  gather_seeds(options, instance_folder(options), silent);
  load_tokens(options, silent);
  SeenCoverage seen;
  if (options.bitmap) add_bitmap(seen, *options.bitmap);
  start_target(options.target, seen, {});
}

CampaignResult run_campaign(const CampaignOptions& options, Schedulers& schedulers,
                            CampaignObserver& observer, const ExecutorFactory& start_target) {
  CampaignClock clock;
  Statistics statistics;
  statistics.banner = options.banner;
  statistics.start_time = CampaignClock::unix_time();
  statistics.random_seed = options.random_seed ? *options.random_seed : draw_seed();

  const fs::path root = instance_folder(options);
  std::vector<SeedFile> seeds = gather_seeds(options, root, observer);
  if (options.shuffle_seeds) shuffle(seeds, statistics.random_seed);
  Tokens tokens = load_tokens(options, observer);
  CustomMutators mutators{options.mutator_libraries, options.post_library,
                          static_cast<std::uint32_t>(statistics.random_seed)};
  SeenCoverage seen;
  if (options.bitmap) add_bitmap(seen, *options.bitmap);
  Runner runner{options, start_target, seen, mutators, statistics, clock, observer};

  for (const auto& mutator : mutators.all()) {
    if (const std::optional<std::string> line = mutator->ignored_hooks()) observer.warning(*line);
  }
  if (options.custom_mutators_only && !has_custom_mutator(mutators, runner.executor()))
    observer.warning("AFL_CUSTOM_MUTATOR_ONLY is ignored, since no custom mutator is loaded.");

  OutputFolder folder{root, wait_for_folder(options, observer)};
  const SavedState state = open_campaign(folder, options, observer);
  Fuzzer fuzzer{{options, schedulers, observer, clock, statistics, seen, tokens, mutators, runner, folder}};
  fuzzer.run(state, std::move(seeds));
  return {.reason = runner.stop_reason().value_or(StopReason::kRequested), .statistics = statistics};
}

}  // namespace beagle
