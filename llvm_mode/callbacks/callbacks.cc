// What code built with -fsanitize-coverage=trace-pc,trace-cmp calls, which is all that GCC offers. Each
// program and library has a hidden copy, and is one wire::Module. So a block is known by its offset in the
// file, which is the same in every process, and a library loads into a program without the runtime.

#include <cstdint>

#include "base/wire/comparisons.h"
#include "base/wire/module.h"

extern "C" {
/// Where the linker has put this file.
[[gnu::visibility("hidden")]] extern const char __ehdr_start[];

[[gnu::weak, gnu::visibility("default")]] decltype(__beagle_register_module) __beagle_register_module;
[[gnu::weak, gnu::visibility("default")]] decltype(__beagle_log_integers) __beagle_log_integers;
[[gnu::weak, gnu::visibility("default")]] decltype(__beagle_log_switch) __beagle_log_switch;
}

namespace beagle {
namespace {

/// Blocks are not numbered, so edges are hashed, into a map of AFL's size.
constexpr unsigned kEdgeBits = 16;

std::uint64_t spare_ticks;
std::uint8_t logging;
wire::Module module{wire::kModuleVersion, 1U << kEdgeBits, 0, nullptr, &spare_ticks, &logging};

[[gnu::tls_model("initial-exec")]] thread_local std::uint32_t previous_block;

[[gnu::constructor(101)]] void register_module() {
  if (&__beagle_register_module != nullptr) __beagle_register_module(&module);
}

std::uint32_t hash_of(const void* address) {
  const auto offset = static_cast<std::uint64_t>(static_cast<const char*>(address) - __ehdr_start);
  const std::uint64_t hash = offset * 0x9e3779b97f4a7c15;
  return static_cast<std::uint32_t>((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 32);
}

void count_edge_to(const void* address) {
  if (module.counters == nullptr) return;
  // Ticks start at 0 for each input, whose first edge must not depend on where the last input ended.
  const std::uint32_t from = (*module.ticks)++ == 0 ? 0 : previous_block;
  const std::uint32_t to = hash_of(address);
  std::uint8_t& counter = module.counters[(from ^ to) >> (32 - kEdgeBits)];
  if (counter != UINT8_MAX) ++counter;
  previous_block = to >> 1;  // So that an edge differs from its reverse.
}

std::uint64_t site_at(const void* address, std::uint64_t width, std::uint8_t traits) {
  const wire::ComparisonSite site{hash_of(address),
                                  static_cast<std::uint8_t>(wire::kComparesIntegers | traits),
                                  static_cast<std::uint8_t>(width),
                                  {},
                                  {}};
  return __builtin_bit_cast(std::uint64_t, site);
}

/// Inlined, so that the return address is the program's. The call does not say what kind of test it is.
template <typename Integer>
[[gnu::always_inline]] inline void compare(Integer left, Integer right, std::uint8_t traits = 0) {
  if (logging == 0) return;
  __beagle_log_integers(site_at(__builtin_return_address(0), sizeof left, traits | wire::kComparesOrder),
                        left, right);
}

}  // namespace
}  // namespace beagle

using beagle::compare;
using beagle::wire::kRightIsConstant;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

extern "C" {

void __sanitizer_cov_trace_pc() { beagle::count_edge_to(__builtin_return_address(0)); }

void __sanitizer_cov_trace_cmp1(uint8_t left, uint8_t right) { compare(left, right); }
void __sanitizer_cov_trace_cmp2(uint16_t left, uint16_t right) { compare(left, right); }
void __sanitizer_cov_trace_cmp4(uint32_t left, uint32_t right) { compare(left, right); }
void __sanitizer_cov_trace_cmp8(uint64_t left, uint64_t right) { compare(left, right); }

void __sanitizer_cov_trace_const_cmp1(uint8_t known, uint8_t value) {
  compare(value, known, kRightIsConstant);
}
void __sanitizer_cov_trace_const_cmp2(uint16_t known, uint16_t value) {
  compare(value, known, kRightIsConstant);
}
void __sanitizer_cov_trace_const_cmp4(uint32_t known, uint32_t value) {
  compare(value, known, kRightIsConstant);
}
void __sanitizer_cov_trace_const_cmp8(uint64_t known, uint64_t value) {
  compare(value, known, kRightIsConstant);
}

void __sanitizer_cov_trace_cmpf(float left, float right) {
  compare(__builtin_bit_cast(uint32_t, left), __builtin_bit_cast(uint32_t, right));
}
void __sanitizer_cov_trace_cmpd(double left, double right) {
  compare(__builtin_bit_cast(uint64_t, left), __builtin_bit_cast(uint64_t, right));
}

/// `table` holds the number of cases, the value's width in bits, and then the cases.
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t* table) {
  if (beagle::logging == 0 || table[1] > 64) return;
  __beagle_log_switch(beagle::site_at(__builtin_return_address(0), table[1] / 8, kRightIsConstant), value,
                      table + 2, table[0]);
}
}
