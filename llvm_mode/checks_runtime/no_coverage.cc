// Replaces the runtime's entry points for coverage. A checking build may hold objects and libraries of the
// main build, whose edges would pass for faults. So would the counters that a program keeps itself.

#include <cstdint>

#include "base/wire/module.h"
#include "llvm_mode/runtime/features.h"

void beagle::runtime::publish_features(const Connection& /*fuzzer*/) {}

extern "C" {

[[gnu::visibility("default")]] void __beagle_register_module(beagle::wire::Module* /*module*/) {}

[[gnu::visibility("default")]] void __sanitizer_cov_trace_pc_guard_init(std::uint32_t* /*first*/,
                                                                        std::uint32_t* /*end*/) {}
}
