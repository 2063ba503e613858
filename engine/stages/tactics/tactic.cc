#include "engine/stages/tactics/tactic.h"

#include <algorithm>
#include <array>
#include <bit>

namespace beagle {

Tactic::Tactic(Visit& visit, std::string_view name)
    : visit_{visit},
      operation_{name, name, StageKind::kHavoc},
      operators_{operators_of(OperatorTable::kHavoc, false)} {
  visit.evaluator().yield_of(name).stage = name;
}

const Entry& Tactic::random_favourite() const {
  const std::span<const SeedId> favoured = visit_.corpus().favoured();
  return visit_.corpus()[favoured[visit_.rng().below(static_cast<std::uint32_t>(favoured.size()))]];
}

std::size_t Tactic::recent_index(std::size_t count) const {
  const std::size_t reach = std::size_t{1}
                            << visit_.rng().below(static_cast<std::uint32_t>(std::bit_width(count)) + 1);
  return count - 1 - visit_.rng().below(static_cast<std::uint32_t>(std::min(reach, count)));
}

void Tactic::start(SeedId root) {
  visit_.start(visit_.corpus()[root], false);
  visit_.begin(operation_);
  visit_.begin_batch();
}

void Tactic::prepare_copy(const Entry& entry) {
  start(entry.id);
  visit_.batch().add(entry.bytes);
}

/// Every operator has the same chance: what the mutation scheduler has learnt no longer finds edges.
void Tactic::prepare_mutants(const Specimen& parent, std::uint32_t count, ByteView donor) {
  start(parent.root);
  Rng& rng = visit_.rng();
  const Distribution mix = Distribution::uniform(usable_operators(operators_, visit_.tokens()));
  const HavocShape shape{false, visit_.cycle(), visit_.evaluator().runs()};
  std::array<OperatorId, 4> room{};
  for (Batch& batch = visit_.batch(); batch.size() < count && visit_.has_room();) {
    Mutant mutant{batch.next_input().data(),
                  static_cast<std::uint32_t>(parent.bytes.size()),
                  rng,
                  shape,
                  visit_.tokens(),
                  donor};
    std::ranges::copy(parent.bytes, mutant.data);
    if (parent.hot_spot && rng.coin()) {
      mutant.focus_width = 4U << rng.below(3);
      mutant.focus = *parent.hot_spot - std::min(*parent.hot_spot, mutant.focus_width / 4);
    }
    const std::span stack = std::span{room}.first(std::size_t{1} << rng.below(3));
    mix.fill(stack, rng);
    apply_stack(operators_, stack, mutant);
    batch.commit(mutant.size);
  }
}

Tactic::Specimen Tactic::child_of(const Specimen& parent, std::size_t index) const {
  const ByteView bytes = visit_.batch().input(index);
  return {{bytes.begin(), bytes.end()},
          parent.root,
          static_cast<std::uint32_t>(std::ranges::mismatch(bytes, parent.bytes).in1 - bytes.begin())};
}

}  // namespace beagle
