// Logs an entry's comparisons and, where one operand came from the input, writes the other there. It also
// feeds havoc with operands and tokens. It keeps a budget of its own.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/hash.h"
#include "engine/mutation/patches.h"
#include "engine/stages/budget.h"
#include "engine/stages/colourise.h"
#include "engine/stages/stage.h"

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

/// FNV-1a, from a scrambled `seed`.
uint64_t hash(uint64_t seed, ByteView bytes) { return fnv1a(bytes, Rng{seed}.next()); }

uint64_t hash(const Patch& patch) {
  return hash(uint64_t{patch.position} << 42 ^ uint64_t{patch.removed} << 21 ^ patch.padding,
              patch.bytes.bytes());
}

constexpr Operation kComparingOperations[] = {{"colour", "comparison", StageKind::kComparisons},
                                              {"compare", "comparison", StageKind::kComparisons}};
constexpr const Operation& kColour = kComparingOperations[0];
constexpr const Operation& kCompare = kComparingOperations[1];

class InputToState : public Stage {
 public:
  InputToState(Visit& visit, const CampaignOptions& options)
      : Stage{visit, "comparisons", kComparingOperations},
        evaluator_{visit.evaluator()},
        corpus_{visit.corpus()},
        enabled_{options.techniques.comparisons && !options.classic},
        colourises_{options.techniques.colourisation},
        custom_only_{options.custom_mutators_only} {}

  void run(const VisitPlan& plan) override {
    if (!enabled_ || plan.havoc_runs == 0 || (only_logs() && !evaluator_.harness_mutates())) return;
    if (!first_work_) first_work_ = evaluator_.work();
    heed_checksums();
    if (waits(visit_.entry()) && affords(visit_.entry())) take_turn();
  }

  /// Spends what is left on entries that still wait for their turn, if they are favoured or reached a new
  /// edge.
  void catch_up() override {
    while (first_work_ && !evaluator_.stopping()) {
      Entry* const entry = next_in_line();
      if (entry == nullptr || !affords(*entry)) return;
      visit_.start(*entry, false);
      take_turn();
      visit_.report();
    }
  }

 private:
  /// One way to read a comparison: which side is `found` is a guess unless the other is a constant.
  struct Reading {
    /// The site and the side.
    uint64_t source;
    /// Equal for readings that ask the same of an input.
    uint64_t goal;
    OperandPair pair;
    bool constant;
  };

  struct Attempt {
    Patch patch;
    uint64_t goal;
    /// The lowest go first.
    uint64_t rank;
  };

  /// No input may be made here, but LLVMFuzzerMutate() needs operands.
  [[nodiscard]] bool only_logs() const { return custom_only_ && evaluator_.has_custom_mutator(); }
  void heed_checksums();
  void take_turn();
  [[nodiscard]] bool waits(const Entry& entry);
  [[nodiscard]] Entry* next_in_line();
  [[nodiscard]] bool affords(const Entry& entry);
  void solve();
  /// By source.
  std::vector<Reading> log(ByteView input, const Entry& entry);
  void remember(std::span<const Reading> readings, ByteView input);
  std::vector<Attempt> plan(PatchFinder& finder, std::span<const Reading> readings,
                            std::span<const Reading> colourised);
  void try_all(std::span<const Attempt> attempts);

  Evaluator& evaluator_;
  Corpus& corpus_;
  const bool enabled_, colourises_, custom_only_;
  /// Since this start. Not saved: the stage also refills havoc's operands.
  PerEntry<bool> had_turn_;
  /// Runs made towards each goal since it last gave a find.
  std::unordered_map<uint64_t, uint32_t> tries_;
  /// Entries before it have had their turn, or get one only if they are favoured or visited.
  SeedId next_entry_ = 0;
  std::size_t checksums_ = 0;
  /// Evaluator::work() when fuzzing began.
  std::optional<uint64_t> first_work_;
  /// The stage's work since then, logging included, and its finds with a new edge.
  uint64_t spent_ = 0;
  uint64_t finds_ = 0;
  /// Its share of the first `paid_work_` of the campaign's.
  double earned_ = 0;
  uint64_t paid_work_ = 0;
};

/// The patches so far have failed for breaking a sum.
void InputToState::heed_checksums() {
  const std::size_t known = visit_.checksums().sites().size();
  if (std::exchange(checksums_, known) >= known) return;
  had_turn_ = {};
  tries_.clear();
  next_entry_ = 0;
}

void InputToState::take_turn() {
  had_turn_[visit_.entry()] = true;
  const uint64_t work_before = evaluator_.work();
  const uint64_t finds_before = corpus_.edge_finds();
  solve();
  spent_ += evaluator_.work() - work_before;
  finds_ += corpus_.edge_finds() - finds_before;
}

/// Every instance logs the seeds, which is where its havoc gets operands from. An import is left to another
/// instance. But that one may have stopped, or be unable to log, so what is left of the least share goes to
/// the favoured ones.
bool InputToState::waits(const Entry& entry) {
  if (had_turn_[entry]) return false;
  if (entry.peer.empty() || (entry.sharing.ours && !entry.sharing.attended)) return true;
  const auto work = static_cast<double>(evaluator_.work() - first_work_.value_or(0));
  return entry.favoured && static_cast<double>(spent_) < kLeastShare * work;
}

/// The newest favoured entry goes first, so that a chain of comparisons is followed to its end.
Entry* InputToState::next_in_line() {
  corpus_.update_favoured(evaluator_.runs());
  std::optional<SeedId> newest;
  for (const SeedId id : corpus_.favoured()) {
    if (id > newest && waits(corpus_[id])) newest = id;
  }
  if (newest) return &corpus_[*newest];
  for (; next_entry_ < corpus_.size(); ++next_entry_) {
    Entry& entry = corpus_[next_entry_];
    if (entry.new_edge && waits(entry) && entry.usable()) return &entry;
  }
  return nullptr;
}

/// Unless the mutation scheduler sets it, the stage's share of the work follows its share of the finds that
/// reach new edges.
bool InputToState::affords(const Entry& entry) {
  const uint64_t work = evaluator_.work() - first_work_.value_or(0);
  const uint64_t new_work = work - std::exchange(paid_work_, work);
  if (const std::optional<StageShares> shares = visit_.mutation_scheduler().stage_shares()) {
    earned_ += shares->comparisons * static_cast<double>(new_work);
  } else {
    const auto all_finds = static_cast<double>(corpus_.edge_finds() + 1);
    earned_ = std::clamp(static_cast<double>(finds_) / all_finds, kLeastShare, kGreatestShare) *
              static_cast<double>(work);
  }
  const double allowance = kAllowance - (entry.favoured ? 0 : kReserve);
  return static_cast<double>(spent_) < allowance * corpus_.typical().work() + earned_;
}

void InputToState::solve() {
  const Entry& entry = visit_.entry();
  visit_.begin(kColour);
  const std::vector<Reading> readings = log(entry.bytes, entry);
  if (readings.empty()) return;
  if (tries_.size() > kMaxGoals) tries_.clear();
  remember(readings, entry.bytes);
  if (only_logs() || visit_.over()) return;

  const double part = std::clamp(kSlowness * corpus_.typical().pace(entry.cost), kLeastPart, 1.0);
  const Bytes colourised =
      colourises_ ? colourise(visit_, static_cast<uint32_t>(kColouriseRuns * part)) : entry.bytes;
  if (visit_.over()) return;
  PatchFinder finder{entry.bytes, colourised};
  std::vector<Attempt> attempts =
      plan(finder, readings, colourised == entry.bytes ? readings : log(colourised, entry));
  attempts.resize(std::min(attempts.size(), static_cast<std::size_t>(kMaxAttempts * part)));
  try_all(attempts);
}

std::vector<InputToState::Reading> InputToState::log(ByteView input, const Entry& entry) {
  spent_ += work_of_logging(entry);
  visit_.charge(work_of_logging(entry));
  std::vector<Reading> readings;
  const Checksums::Forcing forcing{visit_.checksums()};
  for (const Comparison& comparison : evaluator_.comparisons(input, kCompare.name)) {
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
  Operands& operands = visit_.tokens().operands();
  operands.begin_run();
  for (const Reading& reading : readings) {
    const OperandPair& pair = reading.pair;
    if (pair.found == pair.wanted) continue;
    if (pair.integer) {
      if (reading.constant) operands.add(reading.goal, pair, visit_.rng());
    } else if (reading.constant || !in_input(pair.wanted)) {
      operands.add(reading.goal, pair, visit_.rng());
      const bool first_seen = tries_.try_emplace(reading.goal).second;
      if (first_seen && (reading.constant || in_input(pair.found)))
        visit_.tokens().learn(pair.wanted.bytes(), visit_.rng());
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
    if (tries > kPatience && visit_.rng().below(tries) >= kPatience) continue;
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

void InputToState::try_all(std::span<const Attempt> attempts) {
  const Entry& entry = visit_.entry();
  visit_.begin(kCompare);
  // Patches may be far slower than the entry, as when they change a size.
  const uint64_t limit =
      evaluator_.work() + static_cast<uint64_t>(kMaxAttempts * kSlowness * corpus_.typical().work());
  while (!attempts.empty() && !visit_.over() && evaluator_.work() < limit) {
    visit_.begin_batch();
    Batch& batch = visit_.batch();
    while (batch.size() < attempts.size() && visit_.has_room()) {
      batch.commit(attempts[batch.size()].patch.apply(entry.bytes, batch.next_input()));
    }
    const std::span<const Gain> gains = visit_.run(Detail::kNovelty, [&](std::size_t i) {
      return Origin{.operation = kCompare.name, .parent = entry.id, .position = attempts[i].patch.position};
    });
    for (std::size_t i = 0; i < gains.size(); ++i) {
      uint32_t& tries = tries_[attempts[i].goal];
      tries = gains[i].new_edge ? 0 : tries + 1;
    }
    attempts = attempts.subspan(batch.size());
  }
}

}  // namespace

std::unique_ptr<Stage> input_to_state_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<InputToState>(visit, options);
}

}  // namespace beagle
