#include "engine/stages/custom.h"

#include <algorithm>

namespace beagle {
namespace {

void run_batch(Visit& visit) {
  const Origin origin{.stage = Stage::kCustom, .parent = visit.entry().id};
  visit.run(Detail::kNovelty, [&](std::size_t) { return origin; });
}

void run_library(Visit& visit, CustomMutator& mutator, std::uint32_t runs) {
  Workbench& bench = visit.bench();
  const Entry& entry = visit.entry();
  runs = mutator.mutant_count(entry.bytes).value_or(runs);
  visit.begin_stage(Stage::kCustom, runs);
  while (runs > 0 && !visit.over()) {
    visit.begin_batch();
    // A library may be slow and may give nothing, so the turns between two looks at the clock are few.
    for (std::size_t turns = 0; turns < 256 && runs > 0 && visit.has_room(); ++turns, --runs) {
      const SeedId partner = bench.schedulers.seed->select_partner(entry.id, bench.rng).value_or(entry.id);
      const ByteView mutant = mutator.mutate(entry.bytes, bench.corpus[partner].bytes);
      if (mutant.empty()) {
        bench.runner.count_dropped();
      } else {
        visit.batch().add(mutant);
      }
    }
    if (visit.batch().empty()) {
      bench.runner.poll();
    } else {
      run_batch(visit);
    }
  }
}

void run_harness_mutator(Visit& visit, std::size_t runs) {
  visit.begin_stage(Stage::kCustom, runs);
  while (runs > 0 && !visit.over()) {
    visit.begin_batch();
    for (; runs > 0 && visit.has_room(); --runs) visit.batch().add(visit.entry().bytes);
    visit.bench().runner.executor().mutate(visit.batch(),
                                           static_cast<std::uint32_t>(visit.bench().rng.next()));
    run_batch(visit);
  }
}

}  // namespace

bool has_custom_mutator(const CustomMutators& mutators, const Executor& executor) {
  return executor.has_mutator() || std::ranges::any_of(mutators.all(), &CustomMutator::mutates);
}

void run_custom_mutators(Visit& visit, const CustomMutators& mutators, std::uint32_t runs) {
  if (runs == 0) return;
  for (const auto& mutator : mutators.all()) {
    if (mutator->mutates() && !visit.over()) run_library(visit, *mutator, runs);
  }
  if (visit.bench().runner.executor().has_mutator()) run_harness_mutator(visit, runs);
}

}  // namespace beagle
