// The extra features of base/wire/features.h, which programs keep where libFuzzer would look for them.

#include "llvm_mode/runtime/features.h"

#include "base/wire/features.h"
#include "llvm_mode/runtime/harness.h"
#include "llvm_mode/runtime/private_counters.h"
#include "llvm_mode/runtime/system.h"

extern "C" {
/// Lowered by code that clang has compiled with -fsanitize-coverage=stack-depth. A sanitizer brings its own.
[[gnu::weak, gnu::visibility("default"),
  gnu::tls_model("initial-exec")]] __thread std::uintptr_t __sancov_lowest_stack;
[[gnu::weak]] extern std::uint8_t __start___libfuzzer_extra_counters[], __stop___libfuzzer_extra_counters[];
}

namespace beagle::runtime {
namespace {

std::uintptr_t stack_base;
bool has_unfreed_blocks;

std::uint32_t extra_counter_count() {
  const std::uintptr_t count =
      address_of(__stop___libfuzzer_extra_counters) - address_of(__start___libfuzzer_extra_counters);
  return static_cast<std::uint32_t>(smaller<std::uintptr_t>(count, wire::kExtraCounters.size));
}

/// For a process that runs one input, and ends by itself.
[[gnu::destructor]] void publish_at_exit() {
  if (stack_base != 0) publish_features(*connection());
}

}  // namespace

void reset_features() {
  if (stack_base == 0) stack_base = address_of(__builtin_frame_address(0));
  __sancov_lowest_stack = UINTPTR_MAX;
  zero_bytes(__start___libfuzzer_extra_counters, extra_counter_count());
  if (clear_private_counters != nullptr) clear_private_counters();
}

void publish_features(const Connection& fuzzer) {
  wire::Coverage& map = *fuzzer.coverage;
  const auto set = [&](std::uint32_t feature, std::uint8_t count) {
    map.counters[feature] = count;
    if (feature - wire::kFeatures.first >= map.feature_count)
      map.feature_count = feature - wire::kFeatures.first + 1;
  };
  if (move_private_counters != nullptr) move_private_counters();
  if (has_unfreed_blocks) set(wire::kUnfreed.first, 1);
  has_unfreed_blocks = false;
  if (const std::uintptr_t lowest = __sancov_lowest_stack; lowest < stack_base) {
    set(wire::kStackDepths.first + wire::stack_depth_level(stack_base - lowest), 1);
    __sancov_lowest_stack = UINTPTR_MAX;
  }
  std::uint8_t* const counters = __start___libfuzzer_extra_counters;
  for (std::uint32_t at = 0, count = extra_counter_count(); at < count; ++at) {
    // Nearly all are zero, so they are passed over a word at a time.
    for (std::uint64_t word = 0; at + 8 < count && (__builtin_memcpy(&word, counters + at, 8), word == 0);)
      at += 8;
    if (counters[at] == 0) continue;
    set(wire::kExtraCounters.first + at, counters[at]);
    counters[at] = 0;
  }
}

}  // namespace beagle::runtime

void __beagle_note_unfreed_blocks() { beagle::runtime::has_unfreed_blocks = true; }
