// Tells the vocabulary whether the queue is text, and gives it fragments, after Grimoire (Blazytko and
// others, USENIX Security 2019): what is left of an entry when all that its new edges do not need is cut out.

#include "engine/mutation/text.h"

#include <algorithm>
#include <deque>

#include "engine/stages/budget.h"
#include "engine/stages/stage.h"
#include "engine/stages/word_sweep.h"

namespace beagle {
namespace {

using std::uint32_t;

constexpr Operation kTextOperations[] = {{"fragment", "text", StageKind::kDeterministic},
                                         {"word", "text", StageKind::kDeterministic}};
constexpr const Operation& kGeneralise = kTextOperations[0];
constexpr const Operation& kSweep = kTextOperations[1];
constexpr std::size_t kLongestEntry = 2048;
/// Each cut depends on the last, so it is a batch of its own.
constexpr std::uint64_t kWorkOfBatch = 3000;

class TextStage : public Stage {
 public:
  TextStage(Visit& visit, bool enabled, bool generalises)
      : Stage{visit, "text", kTextOperations}, enabled_{enabled}, generalises_{enabled && generalises} {}

  void added(const Entry& entry) override {
    // Any bytes will do to change a count.
    if (enabled_ && (entry.new_edge || !entry.found()))
      vocabulary().count_entry(is_made_of_words(entry.bytes));
    if (!entry.seed.empty() && entry.bytes.size() <= kLongestStretch && generalises_ &&
        vocabulary().has_words())
      unswept_.emplace_back(entry.id, entry.bytes);
  }

  void catch_up() override {
    if (!generalises_ || !vocabulary().is_for_text()) return;
    for (; next_ < visit_.corpus().size() && budget_.allows() && !visit_.evaluator().stopping(); ++next_) {
      Entry& entry = visit_.corpus()[next_];
      if (!entry.new_edge || !entry.usable() || entry.bytes.size() > kLongestEntry || !is_text(entry.bytes))
        continue;
      visit_.start(entry, false);
      visit_.begin(kGeneralise);
      budget_.spend_on([&] { generalise(entry); });
    }
    while (!unswept_.empty() && sweep_budget_.allows() && !visit_.evaluator().stopping()) {
      visit_.start(visit_.corpus()[unswept_.front().first], false);
      visit_.begin(kSweep);
      sweep_budget_.spend_on([&] {
        if (!sweep_.sweep_next(unswept_.front().second)) unswept_.pop_front();
      });
    }
  }

 private:
  Vocabulary& vocabulary() { return visit_.tokens().vocabulary(); }

  /// Those that the input is the first to show to this stage.
  std::vector<uint32_t> claim_edges(ByteView input) {
    std::vector<uint32_t> edges;
    const std::optional<RunResult> result = visit_.explore_one(input);
    if (!result) return edges;
    claimed_.resize(visit_.evaluator().edge_count());
    for (const Hit hit : result->trace) {
      if (claimed_[edge_of(hit)] || visit_.evaluator().seen().unstable(edge_of(hit))) continue;
      claimed_[edge_of(hit)] = true;
      edges.push_back(edge_of(hit));
    }
    return edges;
  }

  void generalise(const Entry& entry) {
    if (entry.parent && visit_.corpus()[*entry.parent].usable())
      claim_edges(visit_.corpus()[*entry.parent].bytes);
    goal_ = claim_edges(entry.bytes);
    if (goal_.empty()) return;
    text_ = entry.bytes;
    gaps_.assign(text_.size() + 1, false);
    cut_each([&](uint32_t at) { return line_at(text_, at); });
    cut_each([&](uint32_t at) { return phrase_at(text_, at, 15); });
    for (uint32_t at = 0; at < text_.size() && !visit_.over(); ++at) {
      const std::optional<Stretch> group = group_at(text_, at);
      if (group && group->size() > 2) cut({group->begin + 1, group->end - 1});
    }
    for (const uint32_t more : {3U, 1U, 0U})
      cut_each([&](uint32_t at) { return phrase_at(text_, at, more); });

    Bytes fragment;
    for (std::size_t at = 0; at <= text_.size(); ++at) {
      if (gaps_[at]) fragment.push_back(Vocabulary::kGap);
      if (at < text_.size()) fragment.push_back(text_[at]);
    }
    if (fragment.size() > kLongestStretch) return;
    vocabulary().add_fragment(std::move(fragment), visit_.rng());
    if (vocabulary().has_words()) unswept_.emplace_back(entry.id, text_);
  }

  void cut_each(auto stretch_at) {
    for (uint32_t at = 0; at < text_.size() && !visit_.over();) {
      if (const uint32_t end = stretch_at(at).end; !cut({at, end})) at = end;
    }
  }

  bool cut(Stretch stretch) {
    if (stretch.size() == text_.size()) return false;
    Bytes shorter = text_;
    shorter.erase(shorter.begin() + stretch.begin, shorter.begin() + stretch.end);
    budget_.charge(kWorkOfBatch);
    const std::optional<RunResult> result = visit_.explore_one(shorter);
    if (!result || !std::ranges::includes(result->trace, goal_, {}, edge_of)) return false;
    text_ = std::move(shorter);
    gaps_.erase(gaps_.begin() + stretch.begin, gaps_.begin() + stretch.end);
    gaps_[stretch.begin] = true;
    return true;
  }

  const bool enabled_, generalises_;
  StageBudget budget_{visit_, 10'000, 0.1};
  StageBudget sweep_budget_{visit_, 10'000, 0.15};
  WordSweep sweep_{visit_};
  /// Short seeds, and what is left of finds.
  std::deque<std::pair<SeedId, Bytes>> unswept_;
  SeedId next_ = 0;
  std::vector<bool> claimed_;
  /// Of the entry under way: the edges to keep, what is left, and whether there is a gap before each byte.
  std::vector<uint32_t> goal_;
  Bytes text_;
  std::vector<bool> gaps_;
};

}  // namespace

std::unique_ptr<Stage> text_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<TextStage>(visit, options.techniques.text && !options.classic,
                                     options.techniques.fragments && studies_entries(visit, options));
}

}  // namespace beagle
