// What the schedulers cost, in CPU time: per input for the mutation schedulers, and per seed for differential
// scheduling on a queue of 100,000 seeds. With --max it also measures that score, which takes minutes to
// load.

#include <sys/resource.h>

#include <array>
#include <cstdio>
#include <ctime>

#include "schedulers/registry.h"

namespace beagle {
namespace {

constexpr SeedId kSeeds = 100'000;
constexpr std::uint32_t kEdges = 200'000;
constexpr std::uint32_t kCommonEdges = 2'000;
constexpr std::uint32_t kCommonPerSeed = 1'800;
constexpr std::uint32_t kEdgesPerSeed = 2'000;
/// The last this many seeds are added one by one and timed.
constexpr std::uint32_t kTimedSeeds = 500;

template <typename Work>
double cpu_seconds(Work work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double peak_megabytes() {
  rusage usage{};
  check(::getrusage(RUSAGE_SELF, &usage), "read the memory in use");
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

/// Stacks of 2 to 128 operators, as in AFL, and one find in 10,000 runs.
void measure_mutation(const char* name) {
  constexpr std::uint32_t kInputs = 5'000'000;
  const std::vector<std::string_view> operators(17, "operator");
  const auto scheduler = make_schedulers({.mutation = name}).mutation;
  Rng rng{1};
  scheduler->init(operators, first_operators(operators.size()), rng);
  std::array<OperatorId, 128> storage{};
  const double seconds = cpu_seconds([&] {
    for (std::uint32_t input = 0; input < kInputs; ++input) {
      const std::span stack = std::span{storage}.first(std::size_t{2} << rng.below(7));
      const Ticket ticket = scheduler->select(stack, rng);
      scheduler->report({.ticket = ticket, .stack = stack, .find = rng.below(10'000) == 0}, rng);
      if (input % 1024 == 0) scheduler->report_visit(rng);
    }
  });
  std::printf("| %s | %.0f |\n", name, seconds / kInputs * 1e9);
}

/// Every hundredth edge is a common one. The same id always gives the same seed.
std::vector<std::uint32_t> edges_of(SeedId id) {
  constexpr std::uint32_t kStride = kEdges / kCommonEdges;
  constexpr std::uint32_t kRarePerSeed = kEdgesPerSeed - kCommonPerSeed;
  Rng rng{id};
  std::vector<std::uint32_t> edges;
  edges.reserve(kEdgesPerSeed);
  std::uint32_t common_wanted = kCommonPerSeed;
  std::uint32_t rare_wanted = kRarePerSeed;
  for (std::uint32_t group = 0; group < kCommonEdges; ++group) {
    if (rng.below(kCommonEdges - group) < common_wanted) {
      --common_wanted;
      edges.push_back(group * kStride);
    }
    if (rng.below(kCommonEdges - group) < rare_wanted) {
      --rare_wanted;
      edges.push_back(group * kStride + 1 + rng.below(kStride - 1));
    }
  }
  return edges;
}

/// Gives the seconds spent in the scheduler.
double add_seeds(SeedScheduler& scheduler, SeedId first, SeedId end) {
  double seconds = 0;
  for (SeedId id = first; id < end; ++id) {
    const std::vector<std::uint32_t> edges = edges_of(id);
    seconds +=
        cpu_seconds([&] { scheduler.report_added({.id = id, .edges = edges, .length = 100 + id % 997}); });
  }
  return seconds;
}

double select(SeedScheduler& scheduler) {
  Rng rng{1};
  return cpu_seconds([&] { scheduler.report_visit(scheduler.select(rng)); });
}

Schedulers started(const SchedulerOptions& options) {
  Schedulers schedulers = make_schedulers(options);
  Rng rng{1};
  schedulers.mutation->init(std::array<std::string_view, 1>{"operator"}, 1, rng);
  return schedulers;
}

/// Scores are brought up to date by the next selection, so an added seed is charged with that one too.
void measure_differential(const SchedulerOptions& options) {
  Schedulers schedulers = started(options);
  double load = add_seeds(*schedulers.seed, 0, kSeeds - kTimedSeeds);
  load += select(*schedulers.seed);

  double adding = 0;
  double selecting = 0;
  for (SeedId id = kSeeds - kTimedSeeds; id < kSeeds; ++id) {
    adding += add_seeds(*schedulers.seed, id, id + 1);
    adding += select(*schedulers.seed);
    selecting += select(*schedulers.seed);
  }

  const Bytes saved = save_schedulers(schedulers);
  schedulers = started(options);
  double resume = add_seeds(*schedulers.seed, 0, kSeeds);
  resume += cpu_seconds([&] { StateReader::require(load_schedulers(schedulers, saved).empty()); });
  resume += select(*schedulers.seed);

  std::printf("| %s | %.2f | %.2f | %.1f | %.1f | %.0f |\n", schedulers.seed->name().c_str(),
              adding / kTimedSeeds * 1e3, selecting / kTimedSeeds * 1e3, load, resume, peak_megabytes());
  std::fflush(stdout);
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) {
  using namespace beagle;
  const bool with_max = argc == 2 && std::string_view{argv[1]} == "--max";
  if (argc > 1 && !with_max) {
    std::fputs("usage: scheduler_scale [--max]\n", stderr);
    return 1;
  }
  std::puts("| Mutation scheduler | Select and report, ns per input |\n|---|---|");
  for (const char* name : {"uniform", "darwin", "darwin-real", "darwin-reference", "mopt"})
    measure_mutation(name);

  std::printf("\n%u seeds, %u edges, %u hit per seed (%u of them from a common %u):\n\n", kSeeds, kEdges,
              kEdgesPerSeed, kCommonPerSeed, kCommonEdges);
  std::puts(
      "| Seed scheduler | Added seed, ms | Selection, ms | First load, s | Resume, s | Peak memory, MB |");
  std::puts("|---|---|---|---|---|---|");
  measure_differential({});
  if (with_max) measure_differential({.score = "max", .selector = "lambda"});
}
