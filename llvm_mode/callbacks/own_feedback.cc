// AFL++'s ways for a program to give feedback of its own. They get a stretch of the map that no edge uses.

#include <cstdint>

#include "base/wire/afl.h"
#include "base/wire/module.h"

namespace {

constexpr std::uint32_t kSize = beagle::wire::afl::kClassicMapSize;

std::uint8_t spare_counters[kSize];
std::uint64_t spare_ticks;
beagle::wire::Module module{beagle::wire::kModuleVersion, kSize, 0, spare_counters, &spare_ticks, nullptr};

}  // namespace

extern "C" {

[[gnu::weak, gnu::visibility("default")]] decltype(__beagle_register_module) __beagle_register_module;

[[gnu::weak]] std::uint8_t* __afl_area_ptr = spare_counters;
[[gnu::weak]] std::uint32_t __afl_map_size = kSize;

[[gnu::weak]] void __afl_coverage_interesting(std::uint8_t value, std::uint32_t id) {
  module.counters[id % kSize] = value;
}
}

namespace {

[[gnu::constructor(101)]] void register_module() {
  if (&__beagle_register_module != nullptr) __beagle_register_module(&module);
  __afl_area_ptr = module.counters;
}

}  // namespace
