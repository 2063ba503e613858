#include <array>
#include <new>

#include "darwin/strategy.h"
#include "include/beagle/darwin.h"

static_assert(DARWIN_MAX_OPERATORS == beagle::kMaxOperators);

struct Darwin {
  Darwin(std::uint32_t operator_count, std::uint64_t seed)
      : rng{seed},
        strategy{beagle::darwin::kBinaryEncoding, {}, beagle::first_operators(operator_count), rng} {}

  beagle::Rng rng;
  beagle::darwin::Strategy strategy;
  /// Null between inputs.
  const beagle::Distribution* candidate = nullptr;
  /// As much of the input's stack as the strategy looks at.
  std::array<beagle::OperatorId, beagle::darwin::FindLedger::kSampleLength> stack{};
  std::size_t depth = 0;
};

Darwin* darwin_init(std::uint32_t operator_count, std::uint64_t seed) {
  if (operator_count < 1 || operator_count > DARWIN_MAX_OPERATORS) return nullptr;
  try {
    return new Darwin{operator_count, seed};
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

std::uint32_t darwin_select(Darwin* darwin) {
  if (darwin->candidate == nullptr) darwin->candidate = &darwin->strategy.select(darwin->rng);
  beagle::OperatorId id = 0;
  darwin->candidate->fill({&id, 1}, darwin->rng);
  if (darwin->depth < darwin->stack.size()) darwin->stack[darwin->depth++] = id;
  return id;
}

void darwin_report(Darwin* darwin, std::uint32_t finds) {
  if (darwin->candidate == nullptr) return;  // No operator had a part in this run.
  darwin->strategy.report(darwin->strategy.ticket(), {darwin->stack.data(), darwin->depth}, finds,
                          darwin->rng);
  darwin->candidate = nullptr;
  darwin->depth = 0;
}

void darwin_free(Darwin* darwin) { delete darwin; }
