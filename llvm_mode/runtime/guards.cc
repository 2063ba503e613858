// Coverage from objects that plain clang built with -fsanitize-coverage=trace-pc-guard. Each edge calls in
// with a word of its own, its guard, in which the runtime has written where to count.

#include <cstdint>

#include "base/wire/limits.h"
#include "llvm_mode/runtime/modules.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// Guards are offsets from here. It lies below the whole map, so that 0 is left to mean "do not count".
std::uintptr_t origin;
std::uint64_t spare_ticks;
std::uint64_t* ticks = &spare_ticks;

void register_guards(std::uint32_t* first, std::uint32_t count) {
  wire::Module module{wire::kModuleVersion, count, 0, nullptr, ticks, nullptr};
  register_module(module, address_of(first));
  if (module.counters == nullptr) return;
  if (origin == 0) origin = address_of(module.counters) - wire::kMaxEdges;
  ticks = module.ticks;
  for (std::uint32_t edge = 0; edge < count; ++edge) {
    first[edge] = static_cast<std::uint32_t>(address_of(module.counters + edge) - origin);
  }
}

void count_edge(std::uint32_t guard) {
  if (guard == 0) return;
  std::uint8_t& counter = *pointer(origin + guard);
  if (counter != UINT8_MAX) {
    ++counter;
  } else {
    ++*ticks;
  }
}

}  // namespace
}  // namespace beagle::runtime

extern "C" {

/// Each of a file's objects may call this, with all of the file's guards.
[[gnu::visibility("default")]] void __sanitizer_cov_trace_pc_guard_init(std::uint32_t* first,
                                                                        std::uint32_t* end) {
  if (first != end && *first == 0)
    beagle::runtime::register_guards(first, static_cast<std::uint32_t>(end - first));
}

[[gnu::visibility("default")]] void __sanitizer_cov_trace_pc_guard(const std::uint32_t* guard) {
  beagle::runtime::count_edge(*guard);
}

/// The callee's own guard already tells where an indirect call went.
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_cov_trace_pc_indir(std::uintptr_t /*callee*/) {}
}
