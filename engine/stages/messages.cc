// Under --network: inserts, drops, repeats, swaps and splices whole messages.

#include "engine/mutation/messages.h"

#include <algorithm>

#include "engine/stages/stage.h"

namespace beagle {
namespace {

constexpr Operation kRearrange{"messages", "message", StageKind::kCustom};
constexpr std::uint32_t kHavocRunsPerRearrangement = 4;
/// A longer conversation mostly changes counts, and slows all that descends from it.
constexpr std::size_t kMostMessages = 24;

class MessageStage : public Stage {
 public:
  MessageStage(Visit& visit, bool enabled) : Stage{visit, "messages", {&kRearrange, 1}}, enabled_{enabled} {}

  void run(const VisitPlan& plan) override {
    if (!enabled_) return;
    const std::vector<ByteView> own = messages_in(visit_.entry().bytes);
    visit_.begin(kRearrange);
    for (std::uint32_t left = plan.havoc_runs / kHavocRunsPerRearrangement;
         left > 0 && !own.empty() && !visit_.over();) {
      for (visit_.begin_batch(); left > 0 && visit_.has_room(); --left) {
        std::vector<ByteView> messages = own;
        do {
          rearrange(messages);
        } while (visit_.rng().below(3) == 0);
        const Bytes input = input_with(messages);
        visit_.batch().add(ByteView{input}.first(std::min<std::size_t>(input.size(), wire::kMaxInputSize)));
      }
      visit_.run(Detail::kNovelty);
    }
  }

 private:
  /// Never leaves it empty.
  void rearrange(std::vector<ByteView>& messages) {
    Rng& rng = visit_.rng();
    const auto place = [&](auto& list, std::size_t more = 0) {
      return list.begin() + rng.below(static_cast<std::uint32_t>(list.size() + more));
    };
    std::vector<ByteView> others = messages_in(visit_.corpus()[rng.below(visit_.corpus().size())].bytes);
    if (others.empty()) others = messages;
    const ByteView own = *place(messages);
    switch (messages.size() >= kMostMessages ? rng.below(2) : rng.below(7)) {
      case 0:
        if (messages.size() > 1) messages.erase(place(messages));
        return;
      case 1: {
        const auto first = place(messages);
        return std::iter_swap(first, place(messages));
      }
      case 2:
        messages.insert(place(messages, 1), own);
        return;
      case 3:
        messages.erase(place(messages, 1), messages.end());
        messages.insert(messages.end(), place(others), others.end());
        return;
      case 4:
        return messages.push_back(*place(others));
      default: {
        const ByteView other = *place(others);
        messages.insert(place(messages, 1), other);
      }
    }
  }

  const bool enabled_;
};

}  // namespace

std::unique_ptr<Stage> message_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<MessageStage>(visit, options.target.network.has_value());
}

}  // namespace beagle
