#include "engine/stages/input_to_state.h"

#include <algorithm>
#include <unordered_set>

#include "engine/stages/colourise.h"

namespace beagle {
namespace {

using std::uint32_t;
using std::uint64_t;

/// The stage starts with this many runs, and earns a share of the campaign's between these bounds.
constexpr double kAllowance = 20'000;
constexpr double kLeastShare = 0.05;
constexpr double kGreatestShare = 0.5;
/// Entries that are not favoured leave this much for those that are.
constexpr double kReserve = 5'000;

constexpr uint32_t kColouriseRuns = 256;
constexpr std::size_t kMaxAttempts = 1024;
/// Planning stops at this many, to bound its memory.
constexpr std::size_t kMaxCandidates = 1 << 16;
/// Most entries make the same comparisons as many others. After this many fruitless runs, a goal is pursued
/// ever more rarely.
constexpr uint32_t kPatience = 16;
constexpr std::size_t kMaxGoals = 1 << 20;

/// What a logging run, with its fresh process, costs in ordinary ones. The clock must not decide, so the
/// entry's edge hits stand for its time.
uint64_t price_of_logging(const Entry& entry) {
  return std::clamp<uint64_t>(200'000 / (entry.cost + 1), 30, 1000);
}

/// FNV-1a, from a scrambled `seed`.
uint64_t hash(uint64_t seed, ByteView bytes) {
  uint64_t sum = Rng{seed}.next();
  for (const std::uint8_t byte : bytes) sum = (sum ^ byte) * 0x100000001b3;
  return sum;
}

uint64_t hash(const Patch& patch) {
  return hash(uint64_t{patch.position} << 42 ^ uint64_t{patch.removed} << 21 ^ patch.padding,
              patch.bytes.bytes());
}

uint64_t finds_of(const Statistics& statistics) {
  return statistics.stages[static_cast<std::size_t>(Stage::kColourise)].finds +
         statistics.stages[static_cast<std::size_t>(Stage::kCompare)].finds;
}

}  // namespace

void InputToState::run(Visit& visit) {
  const Statistics& statistics = bench_.statistics;
  if (!first_run_) {
    first_run_ = statistics.runs;
    found_before_ = statistics.corpus_found;
  }
  Entry& entry = visit.entry();
  if (entry.compared || visit.over() || !affords(entry)) return;
  entry.compared = true;
  const uint64_t runs_before = statistics.runs;
  const uint64_t finds_before = finds_of(statistics);
  solve(visit);
  spent_ += statistics.runs - runs_before;
  finds_ += finds_of(statistics) - finds_before;
}

void InputToState::catch_up() {
  for (; first_run_ && next_entry_ < bench_.corpus.size() && !bench_.runner.stopping(); ++next_entry_) {
    Entry& entry = bench_.corpus[next_entry_];
    if (!entry.new_edge || entry.compared || !entry.usable()) continue;
    if (!affords(entry)) return;
    Visit visit{bench_, entry};
    run(visit);
  }
}

/// The stage's share of the runs follows its share of the finds.
bool InputToState::affords(const Entry& entry) const {
  const auto runs = static_cast<double>(bench_.statistics.runs - first_run_.value_or(0));
  const auto all_finds = static_cast<double>(bench_.statistics.corpus_found - found_before_ + 1);
  const double share = std::clamp(static_cast<double>(finds_) / all_finds, kLeastShare, kGreatestShare);
  return static_cast<double>(spent_) + (entry.favoured ? 0 : kReserve) < kAllowance + share * runs;
}

void InputToState::solve(Visit& visit) {
  const Entry& entry = visit.entry();
  const std::vector<Reading> readings = log(entry.bytes, entry);
  if (readings.empty()) return;
  if (tries_.size() > kMaxGoals) tries_.clear();
  remember(readings, entry.bytes);

  const Bytes colourised = colourises_ ? colourise(visit, kColouriseRuns) : entry.bytes;
  if (visit.over()) return;
  PatchFinder finder{entry.bytes, colourised};
  try_all(visit, plan(finder, readings, colourised == entry.bytes ? readings : log(colourised, entry)));
}

std::vector<InputToState::Reading> InputToState::log(ByteView input, const Entry& entry) {
  spent_ += price_of_logging(entry);
  std::vector<Reading> readings;
  for (const Comparison& comparison : bench_.runner.comparisons(input)) {
    const bool integer = comparison.kind == Comparison::Kind::kInteger;
    const auto read = [&](uint64_t side, ByteView found, ByteView wanted) {
      const uint64_t source = uint64_t{comparison.site} << 2 | uint64_t{integer} << 1 | side;
      // A computed integer differs from one input to the next; a string is most often from a table.
      const uint64_t goal = hash(source, comparison.constant || !integer ? wanted : ByteView{});
      if (wanted.empty()) return;
      readings.push_back({source,
                          goal,
                          {Operand{found}, Operand{wanted}, integer, comparison.ordered},
                          comparison.constant});
    };
    read(0, comparison.left, comparison.right);
    if (!comparison.constant) read(1, comparison.right, comparison.left);
  }
  std::ranges::stable_sort(readings, {}, &Reading::source);
  return readings;
}

void InputToState::remember(std::span<const Reading> readings, ByteView input) {
  const auto in_input = [&](const Operand& operand) {
    return ::memmem(input.data(), input.size(), operand.bytes().data(), operand.size()) != nullptr;
  };
  Operands& operands = bench_.tokens.operands();
  operands.begin_run();
  for (const Reading& reading : readings) {
    const OperandPair& pair = reading.pair;
    if (pair.found == pair.wanted) continue;
    if (pair.integer) {
      if (reading.constant) operands.add(reading.goal, pair, bench_.rng);
    } else if (reading.constant || !in_input(pair.wanted)) {
      operands.add(reading.goal, pair, bench_.rng);
      const bool first_seen = tries_.try_emplace(reading.goal).second;
      if (first_seen && (reading.constant || in_input(pair.found)))
        bench_.tokens.learn(pair.wanted.bytes(), bench_.rng);
    }
  }
}

std::vector<InputToState::Attempt> InputToState::plan(PatchFinder& finder, std::span<const Reading> readings,
                                                      std::span<const Reading> colourised) {
  std::vector<Attempt> attempts;
  std::vector<Operand> operands;
  std::vector<Patch> patches;
  std::unordered_set<uint64_t> planned;
  std::optional<uint64_t> located;
  for (const Reading& reading : readings) {
    if (attempts.size() >= kMaxCandidates) break;
    const auto known = tries_.find(reading.goal);
    uint32_t tries = known == tries_.end() ? 0 : known->second;
    if (tries > kPatience && bench_.rng.below(tries) >= kPatience) continue;
    if (std::exchange(located, reading.source) != reading.source) {
      operands.clear();
      auto other = std::ranges::lower_bound(colourised, reading.source, {}, &Reading::source);
      for (; other != colourised.end() && other->source == reading.source; ++other) {
        if (std::ranges::count(operands, other->pair.found) == 0) operands.push_back(other->pair.found);
      }
      finder.locate(operands, reading.pair.integer);
    }
    patches.clear();
    finder.add_patches(reading.pair, patches);
    for (const Patch& patch : patches) {
      if (planned.insert(hash(patch)).second)
        attempts.push_back({patch, reading.goal, uint64_t{++tries} * patch.doubt});
    }
  }
  std::ranges::stable_sort(attempts, {}, &Attempt::rank);
  attempts.resize(std::min(attempts.size(), kMaxAttempts));
  return attempts;
}

void InputToState::try_all(Visit& visit, std::span<const Attempt> attempts) {
  const Entry& entry = visit.entry();
  visit.begin_stage(Stage::kCompare, attempts.size());
  while (!attempts.empty() && !visit.over()) {
    visit.begin_batch();
    Batch& batch = visit.batch();
    while (batch.size() < attempts.size() && visit.has_room()) {
      batch.commit(attempts[batch.size()].patch.apply(entry.bytes, batch.next_input()));
    }
    const std::span<const Verdict> verdicts = visit.run(Detail::kNovelty, [&](std::size_t i) {
      return Origin{.stage = Stage::kCompare, .parent = entry.id, .position = attempts[i].patch.position};
    });
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      uint32_t& tries = tries_[attempts[i].goal];
      tries = verdicts[i].new_edge ? 0 : tries + 1;
    }
    attempts = attempts.subspan(batch.size());
  }
}

}  // namespace beagle
