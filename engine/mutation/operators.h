#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/rng.h"
#include "engine/mutation/mutant.h"
#include "schedulers/mutation_scheduler.h"

namespace beagle {

enum class Needs : std::uint8_t { kNothing, kOperands, kText, kFragments };

struct Operator {
  /// Stored distributions and the mutation history refer to it.
  std::string_view name;
  /// False, with nothing changed, if the input is too short or too long for it.
  bool (*apply)(Mutant&);
  std::size_t tokens_needed = 0;
  Needs needs = Needs::kNothing;
};

/// Indexed by OperatorId. If `classic`, the havoc table ends after AFL's 17.
[[nodiscard]] std::span<const Operator> operators_of(OperatorTable table, bool classic);
[[nodiscard]] std::vector<std::string_view> names_of(std::span<const Operator> operators);
[[nodiscard]] OperatorSet usable_operators(std::span<const Operator> operators, const Tokens& tokens);

/// Applies usable operators in order, and gives those that took effect.
inline OperatorSet apply_stack(std::span<const Operator> operators, std::span<const OperatorId> stack,
                               Mutant& mutant) {
  OperatorSet applied = 0;
  for (const OperatorId id : stack) applied |= OperatorSet{operators[id].apply(mutant)} << id;
  return applied;
}

/// Makes `result` from the start of `seed` and the end of `partner`, cut somewhere between their first and
/// last differences. False if they are too alike for that to give something new.
[[nodiscard]] bool splice(ByteView seed, ByteView partner, Rng& rng, Bytes& result);

}  // namespace beagle
