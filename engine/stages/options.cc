// Under --fuzz-options: learns the target's options, and runs each visited entry's bytes with other ones. The
// other stages change the bytes, and keep the entry's options.

#include <algorithm>

#include "engine/mutation/option_mutator.h"
#include "engine/stages/option_search.h"
#include "engine/stages/stage.h"

namespace beagle {
namespace {

constexpr std::uint32_t kHavocRunsPerOptionRun = 2;

class OptionStage : public Stage {
 public:
  OptionStage(Visit& visit, const CampaignOptions& options)
      : Stage{visit, "options", {&kOptionOperation, 1}},
        list_{options.option_list},
        to_learn_{options.target.fuzz_options} {}

  /// At each start, since the program may have been rebuilt.
  void catch_up() override {
    if (!std::exchange(to_learn_, false)) return;
    std::vector<std::string> words;
    for (const Bytes& word : visit_.evaluator().program_tokens(TokenUse::kSpelled)) {
      if (is_fit_for_command(as_text(word))) words.emplace_back(as_text(word));
    }
    SeedId first = 0;
    while (!visit_.corpus()[first].usable()) ++first;
    std::vector<KnownOption> known = OptionSearch{visit_, visit_.corpus()[first], list_}.run(words);
    if (visit_.evaluator().stopping()) return;
    learnt_ = static_cast<std::uint32_t>(known.size());
    text_ = std::make_shared<const std::string>(option_list_text(known));
    if (!known.empty()) mutator_.emplace(std::move(known), std::move(words), visit_.rng());
  }

  void run(const VisitPlan& plan) override {
    if (!mutator_) return;
    const Entry& entry = visit_.entry();
    const OptionWords own = options_of(entry.head);
    visit_.begin(kOptionOperation);
    for (std::uint32_t left = plan.havoc_runs / kHavocRunsPerOptionRun; left > 0 && !visit_.over();) {
      const OptionWords donor = options_of(visit_.corpus()[visit_.rng().below(visit_.corpus().size())].head);
      for (visit_.begin_batch(); left > 0 && visit_.has_room(); --left) {
        const OptionWords words = mutator_->mutate(own, donor);
        if (std::ranges::none_of(words, [&](const std::string& word) { return is_barred(word); }))
          visit_.batch().add(head_for(words), entry.bytes);
      }
      visit_.run(Detail::kNovelty);
    }
  }

  void describe(Status& status) const override {
    status.options_learnt = learnt_;
    status.option_list = text_;
  }

 private:
  [[nodiscard]] bool is_barred(const std::string& word) const {
    return list_.leaves_out(word) || word.find("@@") != std::string::npos;
  }

  const OptionList& list_;
  bool to_learn_;
  std::uint32_t learnt_ = 0;
  std::shared_ptr<const std::string> text_;
  std::optional<OptionMutator> mutator_;
};

}  // namespace

std::unique_ptr<Stage> option_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<OptionStage>(visit, options);
}

}  // namespace beagle
