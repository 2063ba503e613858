#include "engine/stages/input_to_state.h"

#include <algorithm>
#include <unordered_set>

#include "base/hash.h"
#include "engine/stages/colourise.h"

namespace beagle {
namespace {

using std::uint32_t;
using std::uint64_t;

/// The stage starts with the work of this many typical runs, and earns a share of the campaign's between
/// these bounds.
constexpr double kAllowance = 20'000;
constexpr double kLeastShare = 0.05;
constexpr double kGreatestShare = 0.5;
/// Entries that are not favoured leave this much for those that are.
constexpr double kReserve = 5'000;

constexpr double kColouriseRuns = 256;
constexpr double kMaxAttempts = 1024;
/// An entry gets all those runs if it is at most this many times slower than a typical one. Otherwise it gets
/// a part that takes as long, down to a least one.
constexpr double kSlowness = 2;
constexpr double kLeastPart = 1.0 / 16;
/// Planning stops at this many, to bound its memory.
constexpr std::size_t kMaxCandidates = 1 << 16;
/// Most entries make the same comparisons as many others. After this many fruitless runs, a goal is pursued
/// ever more rarely.
constexpr uint32_t kPatience = 16;
constexpr std::size_t kMaxGoals = 1 << 20;

/// A logging run needs a process, a log to be cleared and read, and a call for each comparison.
uint64_t work_of_logging(const Entry& entry) { return 2 * kProcessCost + 4 * entry.cost; }

/// FNV-1a, from a scrambled `seed`.
uint64_t hash(uint64_t seed, ByteView bytes) { return fnv1a(bytes, Rng{seed}.next()); }

uint64_t hash(const Patch& patch) {
  return hash(uint64_t{patch.position} << 42 ^ uint64_t{patch.removed} << 21 ^ patch.padding,
              patch.bytes.bytes());
}

}  // namespace

void InputToState::run(Visit& visit) {
  const Runner& runner = bench_.runner;
  if (!first_work_) first_work_ = runner.work();
  Entry& entry = visit.entry();
  if (entry.compared || visit.over() || !affords(entry)) return;
  entry.compared = true;
  const uint64_t work_before = runner.work();
  const uint64_t finds_before = bench_.corpus.edge_finds();
  solve(visit);
  spent_ += runner.work() - work_before;
  finds_ += bench_.corpus.edge_finds() - finds_before;
}

void InputToState::catch_up() {
  while (first_work_ && !bench_.runner.stopping()) {
    Entry* const entry = next_in_line();
    if (entry == nullptr || !affords(*entry)) return;
    Visit visit{bench_, *entry};
    run(visit);
  }
}

/// The newest favoured entry goes first, so that a chain of comparisons is followed to its end.
Entry* InputToState::next_in_line() {
  Corpus& corpus = bench_.corpus;
  corpus.update_favoured();
  std::optional<SeedId> newest;
  for (const SeedId id : corpus.favoured()) {
    if (id > newest && !corpus[id].compared) newest = id;
  }
  if (newest) return &corpus[*newest];
  for (; next_entry_ < corpus.size(); ++next_entry_) {
    Entry& entry = corpus[next_entry_];
    if (entry.new_edge && !entry.compared && entry.usable()) return &entry;
  }
  return nullptr;
}

/// The stage's share of the work follows its share of the finds that reach new edges.
bool InputToState::affords(const Entry& entry) const {
  const auto work = static_cast<double>(bench_.runner.work() - first_work_.value_or(0));
  const auto all_finds = static_cast<double>(bench_.corpus.edge_finds() + 1);
  const double share = std::clamp(static_cast<double>(finds_) / all_finds, kLeastShare, kGreatestShare);
  const double allowance = kAllowance - (entry.favoured ? 0 : kReserve);
  return static_cast<double>(spent_) < allowance * bench_.corpus.typical().work() + share * work;
}

void InputToState::solve(Visit& visit) {
  const Entry& entry = visit.entry();
  const std::vector<Reading> readings = log(entry.bytes, entry);
  if (readings.empty()) return;
  if (tries_.size() > kMaxGoals) tries_.clear();
  remember(readings, entry.bytes);

  const double part = std::clamp(kSlowness * bench_.corpus.typical().pace(entry.cost), kLeastPart, 1.0);
  const Bytes colourised =
      colourises_ ? colourise(visit, static_cast<uint32_t>(kColouriseRuns * part)) : entry.bytes;
  if (visit.over()) return;
  PatchFinder finder{entry.bytes, colourised};
  std::vector<Attempt> attempts =
      plan(finder, readings, colourised == entry.bytes ? readings : log(colourised, entry));
  attempts.resize(std::min(attempts.size(), static_cast<std::size_t>(kMaxAttempts * part)));
  try_all(visit, attempts);
}

std::vector<InputToState::Reading> InputToState::log(ByteView input, const Entry& entry) {
  spent_ += work_of_logging(entry);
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
  return attempts;
}

void InputToState::try_all(Visit& visit, std::span<const Attempt> attempts) {
  const Entry& entry = visit.entry();
  visit.begin_stage(Stage::kCompare, attempts.size());
  // Patches may be far slower than the entry, as when they change a size.
  const uint64_t limit =
      bench_.runner.work() + static_cast<uint64_t>(kMaxAttempts * kSlowness * bench_.corpus.typical().work());
  while (!attempts.empty() && !visit.over() && bench_.runner.work() < limit) {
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
