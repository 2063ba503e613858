// Walks an entry with AFL's bit flips, arithmetic, interesting values and tokens, over as many visits as its
// budget needs.

#include <algorithm>
#include <array>

#include "engine/mutation/redundancy.h"
#include "engine/mutation/words.h"
#include "engine/stages/stage.h"
#include "engine/stages/survey.h"

namespace beagle {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

constexpr uint32_t kEffectorBlock = 8;
/// Shorter inputs are not worth the bookkeeping, and nor are those in which nearly every block matters.
constexpr uint32_t kEffectorLeastSize = 128;
constexpr std::size_t kEffectorMostPercent = 90;
/// Beyond this many user tokens, each is tried only by chance.
constexpr uint32_t kMaxUserTokens = 200;

/// How far the walk of an entry has got.
struct Progress {
  static constexpr std::uint8_t kDone = 0xff;

  /// Counts the operations from flip1.
  std::uint8_t step = 0;
  std::uint32_t offset = 0;
  /// The effector map: for each 8 bytes, whether inverting one of them changed the path. After a survey it
  /// has a flag for each byte.
  std::vector<std::uint8_t> effective;

  [[nodiscard]] bool done() const { return step == kDone; }
};

constexpr Operation operation(std::string_view name) {
  return {name, "deterministic", StageKind::kDeterministic};
}
constexpr std::array kOperations{operation("flip1"),  operation("flip2"),   operation("flip4"),
                                 operation("flip8"),  operation("flip16"),  operation("flip32"),
                                 operation("arith8"), operation("arith16"), operation("arith32"),
                                 operation("int8"),   operation("int16"),   operation("int32"),
                                 operation("ext_UO"), operation("ext_UI"),  operation("ext_AO")};
/// Places among them.
constexpr std::size_t kFlip1 = 0, kFlip8 = 3, kUserInsert = 13;

/// One visit's part of the walk. The tries at the last offset are finished in spite of the budget, or a large
/// dictionary could keep it there for good.
class Walk {
 public:
  Walk(Visit& visit, Progress& progress, std::uint64_t budget)
      : visit_{visit},
        input_{visit.entry().bytes},
        size_{static_cast<uint32_t>(input_.size())},
        progress_{progress},
        budget_{budget},
        spotter_{visit, input_} {}

  void run();

 private:
  /// Tries every change that starts at one offset.
  using Step = void (Walk::*)(uint32_t);

  /// The part of an Origin that differs within a stage.
  struct Change {
    uint32_t position;
    std::optional<std::int32_t> value{};
    bool big_endian = false;
    /// Its path tells something about the byte at `position`.
    bool telling = false;
  };

  bool run_step(Step step) {
    visit_.begin(kOperations[progress_.step]);
    visit_.begin_batch();
    // Only an insertion fits at the very end.
    const uint32_t end = progress_.step == kUserInsert ? size_ + 1 : size_;
    uint32_t offset = progress_.offset;
    for (; offset < end && budget_ > 0; ++offset) {
      (this->*step)(offset);
      if (cut_short_) break;
    }
    flush();
    progress_.offset = std::min(offset, first_unrun_);
    return progress_.offset >= end;
  }

  /// Adds the input with `removed` bytes at the change's position replaced by `bytes`.
  void add(const Change& change, ByteView bytes, std::size_t removed) {
    if (!visit_.has_room()) flush();
    cut_short_ = visit_.over();
    if (cut_short_) return;
    if (budget_ > 0) --budget_;
    const auto start = visit_.batch().next_input().begin();
    auto end = std::ranges::copy(input_.first(change.position), start).out;
    end = std::ranges::copy(bytes, end).out;
    end = std::ranges::copy(input_.subspan(change.position + removed), end).out;
    visit_.batch().commit(static_cast<std::size_t>(end - start));
    changes_.push_back(change);
  }

  template <typename Word>
  void add_word(const Change& change, Word word) {
    add(change, {reinterpret_cast<const uint8_t*>(&word), sizeof word}, sizeof word);
  }

  void flush() {
    if (changes_.empty()) return;
    const bool watches_paths = !surveyed() && (progress_.step == kFlip1 ||
                                               (progress_.step == kFlip8 && size_ >= kEffectorLeastSize));
    visit_.run(watches_paths ? Detail::kPathHash : Detail::kNovelty, [&](std::size_t i) {
      return Origin{.operation = visit_.operation(),
                    .parent = visit_.entry().id,
                    .position = changes_[i].position,
                    .value = changes_[i].value,
                    .big_endian = changes_[i].big_endian};
    });
    const std::span<const RunResult> results = visit_.batch().results();
    for (std::size_t i = 0; watches_paths && i < results.size(); ++i) {
      if (changes_[i].telling) note_path(changes_[i].position, results[i].path_hash);
    }
    if (results.size() < changes_.size()) first_unrun_ = changes_[results.size()].position;
    changes_.clear();
    visit_.begin_batch();
  }

  void note_path(uint32_t position, uint32_t path) {
    if (progress_.step == kFlip1) {
      spotter_.note(position, path == own_path_ ? std::nullopt : std::optional{path});
    } else if (path != own_path_) {
      progress_.effective[position / kEffectorBlock] = 1;
    }
  }

  /// The effector map is a survey's, with a flag for each byte.
  [[nodiscard]] bool surveyed() const { return size_ > 1 && progress_.effective.size() == size_; }

  /// False if the visit ended first.
  bool begin_with_survey() {
    const std::uint64_t runs_before = visit_.evaluator().runs();
    visit_.begin(kOperations[kFlip8]);
    std::vector<uint8_t> matters = survey(visit_, own_path_, budget_);
    budget_ -= std::min(budget_, visit_.evaluator().runs() - runs_before);
    if (visit_.evaluator().stopping()) return false;
    progress_.effective = std::move(matters);
    return true;
  }

  void begin_effector_map() {
    const std::size_t blocks = (size_ + kEffectorBlock - 1) / kEffectorBlock;
    if (progress_.effective.size() == blocks || surveyed()) return;
    // A map of another size is from before the user changed the file.
    const bool measured = progress_.step == 0 && size_ >= kEffectorLeastSize;
    progress_.effective.assign(blocks, measured ? 0 : 1);
    progress_.effective.front() = progress_.effective.back() = 1;
  }

  void finish_effector_map() {
    std::vector<uint8_t>& effective = progress_.effective;
    const auto set = static_cast<std::size_t>(std::ranges::count(effective, 1));
    if (set * 100 / effective.size() > kEffectorMostPercent) std::ranges::fill(effective, 1);
  }

  /// The `length` bytes at `offset` are inside the input, and one of them matters: after a survey, the first.
  [[nodiscard]] bool worth_changing(uint32_t offset, std::size_t length) const {
    if (offset + length > size_) return false;
    if (surveyed()) return progress_.effective[offset] != 0;
    for (std::size_t block = offset / kEffectorBlock; block * kEffectorBlock < offset + length; ++block) {
      if (progress_.effective[block] != 0) return true;
    }
    return false;
  }

  template <uint32_t kCount>
  void flip_bits(uint32_t offset) {
    if (surveyed() && !worth_changing(offset, 1)) return;
    for (uint32_t bit = 0; bit < 8 && offset * 8 + bit + kCount <= size_ * 8; ++bit) {
      const auto mask = static_cast<uint16_t>(((1U << kCount) - 1) << (16 - kCount - bit));
      const Change change{.position = offset, .telling = bit == 7};
      if (bit + kCount <= 8) {
        add_word(change, static_cast<uint8_t>(input_[offset] ^ mask >> 8));
      } else {
        add_word(change, static_cast<uint16_t>(load_word<uint16_t>(&input_[offset]) ^ swap_bytes(mask)));
      }
    }
  }

  template <typename Word>
  void flip_word(uint32_t offset) {
    if (sizeof(Word) == 1 ? surveyed() : !worth_changing(offset, sizeof(Word))) return;
    add_word({.position = offset, .telling = true}, static_cast<Word>(~load_word<Word>(&input_[offset])));
  }

  template <typename Word>
  void arithmetic(uint32_t offset) {
    if (!worth_changing(offset, sizeof(Word))) return;
    const Word before = load_word<Word>(&input_[offset]);
    for (std::int32_t amount = 1; amount <= std::int32_t{kMaxArithmetic}; ++amount) {
      for (const bool big_endian : {false, true}) {
        if (big_endian && sizeof(Word) == 1) continue;
        const Word value = swap_bytes_if(big_endian, before);
        for (const std::int32_t change : {amount, -amount}) {
          const auto sum = static_cast<Word>(value + static_cast<uint32_t>(change));
          // Without a carry out of the low half, a narrower stage has made the same change.
          if (sizeof(Word) > 1 && (sum ^ value) >> (4 * sizeof(Word)) == 0) continue;
          const Word after = swap_bytes_if(big_endian, sum);
          if (!made_by_flip(before, after)) add_word({offset, change, big_endian}, after);
        }
      }
    }
  }

  template <typename Word>
  void interesting(uint32_t offset) {
    if (!worth_changing(offset, sizeof(Word))) return;
    const Word before = load_word<Word>(&input_[offset]);
    for (const std::int32_t value : interesting_values(sizeof(Word))) {
      for (const bool big_endian : {false, true}) {
        const Word after = swap_bytes_if(big_endian, static_cast<Word>(value));
        if ((big_endian && after == static_cast<Word>(value)) || made_by_flip(before, after) ||
            made_by_arithmetic(before, after, sizeof(Word)) ||
            made_by_interesting_value(before, after, sizeof(Word), big_endian)) {
          continue;
        }
        add_word({offset, value, big_endian}, after);
      }
    }
  }

  void overwrite(uint32_t offset, ByteView token) {
    if (worth_changing(offset, token.size()) &&
        !std::ranges::equal(token, input_.subspan(offset, token.size()))) {
      add({offset}, token, token.size());
    }
  }

  void overwrite_user_tokens(uint32_t offset) {
    const std::span<const Bytes> tokens = visit_.tokens().user();
    const auto count = static_cast<uint32_t>(tokens.size());
    for (const Bytes& token : tokens) {
      if (count <= kMaxUserTokens || visit_.rng().below(count) < kMaxUserTokens) overwrite(offset, token);
    }
  }

  void insert_user_tokens(uint32_t offset) {
    if (surveyed() && offset < size_ && !worth_changing(offset, 1)) return;
    for (const Bytes& token : visit_.tokens().user()) {
      if (size_ + token.size() <= wire::kMaxInputSize) add({offset}, token, 0);
    }
  }

  void overwrite_learnt_tokens(uint32_t offset) {
    for (const Tokens::Learnt& token : visit_.tokens().best_learnt()) overwrite(offset, token.bytes);
  }

  Visit& visit_;
  const ByteView input_;
  const uint32_t size_;
  Progress& progress_;
  std::uint64_t budget_;
  TokenSpotter spotter_;
  uint32_t own_path_ = 0;
  /// One for each input of the batch.
  std::vector<Change> changes_;
  bool cut_short_ = false;
  /// Where an interrupted batch stopped.
  uint32_t first_unrun_ = UINT32_MAX;
};

void Walk::run() {
  using Self = Walk;
  const std::array<Step, kOperations.size()> steps{
      &Self::flip_bits<1>,          &Self::flip_bits<2>,          &Self::flip_bits<4>,
      &Self::flip_word<uint8_t>,    &Self::flip_word<uint16_t>,   &Self::flip_word<uint32_t>,
      &Self::arithmetic<uint8_t>,   &Self::arithmetic<uint16_t>,  &Self::arithmetic<uint32_t>,
      &Self::interesting<uint8_t>,  &Self::interesting<uint16_t>, &Self::interesting<uint32_t>,
      &Self::overwrite_user_tokens, &Self::insert_user_tokens,    &Self::overwrite_learnt_tokens};

  visit_.begin({kCalibrate, "calibration", StageKind::kDeterministic});
  const std::optional<RunResult> own = visit_.run_unchanged();
  if (!own) return;
  own_path_ = own->path_hash;
  const bool bounded = budget_ != VisitPlan::kUnlimited && visit_.tuning().survey_bytes;
  if (bounded && progress_.effective.empty() && !begin_with_survey()) return;
  begin_effector_map();
  for (; progress_.step < steps.size(); ++progress_.step, progress_.offset = 0) {
    if (!run_step(steps[progress_.step])) return;
    if (progress_.step == kFlip8 && !surveyed()) finish_effector_map();
  }
  progress_ = {.step = Progress::kDone, .effective = {}};
}

class DeterministicStage : public Stage {
 public:
  DeterministicStage(Visit& visit, bool main) : Stage{visit, "deterministic", kOperations}, main_{main} {}

  void prepare(VisitRequest& request) override {
    const Sharing& sharing = visit_.entry().sharing;
    request.deterministic_done =
        progress_[visit_.entry()].done() || !sharing.ours || (sharing.attended && !main_);
  }

  void run(const VisitPlan& plan) override {
    Progress& progress = progress_[visit_.entry()];
    if (plan.deterministic_runs > 0 && !progress.done())
      Walk{visit_, progress, plan.deterministic_runs}.run();
  }

  void save(StateWriter& out) const override {
    for (const Progress& progress : progress_.values) {
      FieldWriter{out}(progress.step, progress.offset);
      out.put_list(progress.effective);
    }
  }
  void load(StateReader& in) override {
    while (!in.at_end() && progress_.values.size() < visit_.corpus().size())
      progress_.values.push_back({in.get<uint8_t>(), in.get<uint32_t>(), in.get_list<uint8_t>()});
  }

 private:
  /// -M: it walks its peers' finds too, since they run with -d.
  const bool main_;
  PerEntry<Progress> progress_;
};

}  // namespace

std::unique_ptr<Stage> deterministic_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<DeterministicStage>(visit, options.sync.main);
}

}  // namespace beagle
