// Learns which integers of an entry measure which of its spans, after FrameShift (Green and others, ICSE
// 2026). Raising such a field loses coverage, and inserting as many bytes at the end of its span wins that
// back.

#include <algorithm>

#include "engine/mutation/text.h"
#include "engine/stages/budget.h"
#include "engine/stages/stage.h"

namespace beagle {
namespace {

using std::uint32_t;

constexpr Operation kMeasure{"length", "length", StageKind::kDeterministic};
/// A multiple of the usual alignments.
constexpr uint32_t kGrowth = 32;
constexpr std::uint8_t kFiller = 'A';
/// Havoc copies them for each mutant.
constexpr std::size_t kMaxLengths = 32;
constexpr std::size_t kMaxFields = 256;
constexpr std::size_t kMaxTrials = 1024;
/// A field matters if raising it loses more than one edge in this many.
constexpr std::size_t kEdgesPerLoss = 32;

/// One entry's study.
class Surveyor {
 public:
  Surveyor(Visit& visit, std::vector<Length>& known)
      : visit_{visit}, input_{visit.entry().bytes}, known_{known} {}

  void run() {
    const std::optional<RunResult> own = visit_.explore_one(input_);
    if (!own) return;
    whole_.assign(own->trace.begin(), own->trace.end());
    std::vector<Suspect> suspects = screen(candidates());
    // An inner field shows only once the outer one is kept right.
    while (std::erase_if(suspects, [&](const Suspect& suspect) { return explain(suspect); }) > 0) {
    }
  }

 private:
  struct Suspect {
    Length field;
    /// The edges that raising it loses.
    std::vector<Hit> lost;
  };

  static bool overlap(const Length& a, const Length& b) {
    return a.position < b.position + b.width && b.position < a.position + a.width;
  }
  [[nodiscard]] bool is_known(const Length& field) const {
    return std::ranges::any_of(known_, [&](const Length& other) { return overlap(field, other); });
  }

  /// The widest first. The low half of a wider integer stands for it.
  [[nodiscard]] std::vector<Length> candidates() const {
    std::vector<Length> found;
    for (const std::uint8_t width : {std::uint8_t{4}, std::uint8_t{2}, std::uint8_t{1}}) {
      for (uint32_t at = 0; at + width <= input_.size() && found.size() < kMaxFields; ++at) {
        for (const bool big_endian : {false, true}) {
          const Length field{.position = at, .width = width, .big_endian = big_endian};
          const uint32_t value = field.read(input_.data());
          const bool fits = width > 1 || (!big_endian && value + kGrowth <= UINT8_MAX);
          if (value > 0 && value <= input_.size() && fits && !is_known(field)) found.push_back(field);
        }
      }
    }
    return found;
  }

  static std::vector<Hit> missing(Trace wanted, Trace trace) {
    std::vector<Hit> absent;
    std::ranges::set_difference(wanted, trace, std::back_inserter(absent), {}, edge_of, edge_of);
    return absent;
  }

  /// Runs the input that `make` writes for each of `fields`, and tells `hear` of those that end.
  void try_each(std::span<const Length> fields, auto make, auto hear) {
    for (Batch& batch = visit_.batch(); !fields.empty() && !visit_.over();
         fields = fields.subspan(batch.size())) {
      for (visit_.begin_batch(); batch.size() < fields.size() && visit_.has_room();)
        batch.commit(make(fields[batch.size()], batch.next_input().data()));
      visit_.explore(Detail::kTrace);
      for (std::size_t i = 0; i < batch.results().size(); ++i) {
        if (visit_.evaluator().objective().explores(batch.results()[i]))
          hear(fields[i], batch.results()[i].trace);
      }
    }
  }

  std::vector<Suspect> screen(std::span<const Length> fields) {
    std::vector<Suspect> suspects;
    const auto raise = [&](const Length& field, std::uint8_t* mutant) {
      std::ranges::copy(input_, mutant);
      field.write(mutant, field.read(mutant) + kGrowth);
      return input_.size();
    };
    try_each(fields, raise, [&](const Length& field, Trace trace) {
      std::vector<Hit> lost = missing(whole_, trace);
      if (lost.size() * kEdgesPerLoss > whole_.size()) suspects.push_back({field, std::move(lost)});
    });
    return suspects;
  }

  /// The spans that the field might measure.
  [[nodiscard]] std::vector<Length> guesses(Length field) const {
    const uint32_t after = field.position + field.width;
    std::vector<uint32_t> starts{after, 0, field.position, after + field.width, after + 4, after + 8};
    for (const Length& other : known_) {
      // A size is often next to the offset of what it measures; and an offset counts from its container.
      if (other.start == 0 && other.position - field.position + 32 <= 64) starts.push_back(other.end);
      if (other.start <= field.position && field.position < other.end) starts.push_back(other.start);
    }
    std::vector<Length> spans;
    for (const uint32_t start : starts) {
      field.start = start;
      field.end = start + field.read(input_.data());
      const auto is_cut = [&](const Length& other) {
        return field.end - other.position - 1 < other.width - 1U;
      };
      if (field.end <= input_.size() && !is_cut(field) && std::ranges::none_of(known_, is_cut) &&
          std::ranges::count(spans, start, &Length::start) == 0)
        spans.push_back(field);
    }
    return spans;
  }

  /// Gives whether there is no more to learn about it.
  bool explain(const Suspect& suspect) {
    if (is_known(suspect.field)) return true;
    if (trials_ >= kMaxTrials || known_.size() >= kMaxLengths) return false;
    const auto grow = [&](const Length& span, std::uint8_t* mutant) {
      ++trials_;
      std::ranges::copy(input_.subspan(span.end),
                        std::fill_n(std::ranges::copy(input_.first(span.end), mutant).out, kGrowth, kFiller));
      moved_ = known_;
      moved_.push_back(span);
      keep_lengths(moved_, {span.end, 0, kGrowth}, mutant);
      return input_.size() + kGrowth;
    };
    std::optional<Length> best;
    std::size_t fewest = (suspect.lost.size() + 1) / 2;
    try_each(guesses(suspect.field), grow, [&](const Length& span, Trace trace) {
      const std::size_t still_lost = missing(suspect.lost, trace).size();
      if (still_lost < fewest) best = span;
      fewest = std::min(fewest, still_lost);
    });
    if (best) known_.push_back(*best);
    return best.has_value();
  }

  Visit& visit_;
  const ByteView input_;
  std::vector<Length>& known_;
  std::vector<Hit> whole_;
  std::vector<Length> moved_;
  std::size_t trials_ = 0;
};

class LengthStage : public Stage {
 public:
  LengthStage(Visit& visit, bool enabled) : Stage{visit, "lengths", {&kMeasure, 1}}, enabled_{enabled} {}

  void run(const VisitPlan& plan) override {
    const Entry& entry = visit_.entry();
    // Every character would be a candidate.
    if (!enabled_ || plan.havoc_runs == 0 || is_text(entry.bytes)) return;
    Knowledge& own = knowledge_[entry];
    if (!own.inherited && entry.parent) inherit(visit_.corpus()[*entry.parent], entry);
    own.inherited = true;
    const bool has_room = entry.bytes.size() + kGrowth <= wire::kMaxInputSize;
    if (!own.studied && (entry.favoured || !entry.parent) && has_room && budget_.allows()) {
      own.studied = true;
      visit_.begin(kMeasure);
      budget_.spend_on([&] { Surveyor{visit_, own.lengths}.run(); });
    }
    // Another instance may have trimmed it.
    std::erase_if(own.lengths, [&](const Length& length) { return !holds(length, entry.bytes); });
    visit_.lengths() = own.lengths;
  }

 private:
  struct Knowledge {
    bool inherited = false, studied = false;
    std::vector<Length> lengths;
  };

  static bool holds(const Length& length, ByteView input) {
    return length.width > 0 && length.position + length.width <= input.size() && length.end <= input.size() &&
           length.read(input.data()) == length.end - length.start;
  }

  /// Takes the change of size for one edit, where the two inputs' common end begins. A field that this
  /// misplaces no longer holds.
  void inherit(const Entry& parent, const Entry& child) {
    const ByteView old = parent.bytes;
    const ByteView own = child.bytes;
    const auto common = static_cast<uint32_t>(
        std::mismatch(own.rbegin(), own.rend(), old.rbegin(), old.rend()).first - own.rbegin());
    const auto shorter = static_cast<uint32_t>(std::min(old.size(), own.size()));
    const Edit edit{shorter - common, static_cast<uint32_t>(old.size()) - shorter,
                    static_cast<uint32_t>(own.size()) - shorter};
    for (Length length : knowledge_[parent].lengths) {
      if (old.size() != own.size()) length.follow(edit);
      if (holds(length, own)) knowledge_[child].lengths.push_back(length);
    }
  }

  const bool enabled_;
  StageBudget budget_{visit_, 500, 0.02};
  /// Since this start.
  PerEntry<Knowledge> knowledge_;
};

}  // namespace

std::unique_ptr<Stage> length_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<LengthStage>(visit, options.techniques.lengths && studies_entries(visit, options));
}

}  // namespace beagle
