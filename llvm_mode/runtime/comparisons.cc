// Threads are not kept apart here: a race costs an entry, and never a write out of bounds.

#include "llvm_mode/runtime/comparisons.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/modules.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// Enough for a table of keywords, and few enough that a hot loop does not fill the log.
constexpr std::uint8_t kBytesPerSite = 255;
constexpr std::uint8_t kIntegersPerSite = 32;
/// Each brings all of its cases.
constexpr std::uint8_t kValuesPerSwitch = 8;
constexpr std::uint64_t kMaxCases = 512;

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

/// Lets through what is new at a site, up to a quota. It is small because a process pays for each page that
/// it touches; a collision drops one comparison or shares one quota.
class Sieve {
 public:
  bool admits(std::uint32_t site, std::uint64_t operands, std::uint8_t quota) {
    std::uint8_t& used = used_[site % sizeof used_];
    if (used >= quota) return false;
    const std::uint64_t hash = mix(operands, site);
    std::uint32_t& slot = recent_[hash % kSlots];
    const auto mark = static_cast<std::uint32_t>(hash >> 32);
    if (slot == mark) return false;
    slot = mark;
    ++used;
    return true;
  }

 private:
  static constexpr std::size_t kSlots = 1U << 13;
  std::uint8_t used_[1U << 16];
  std::uint32_t recent_[kSlots];
};

wire::ComparisonLog* the_log;
Sieve* sieve;

struct Operand {
  const std::uint8_t* data;
  std::uint64_t size;
};

wire::ComparisonSite unpack(std::uint64_t site) { return __builtin_bit_cast(wire::ComparisonSite, site); }

void append(wire::ComparisonSite site, Operand left, Operand right) {
  const std::uint32_t index = the_log->count;
  if (index >= wire::kMaxLoggedComparisons) return;
  wire::LoggedComparison& entry = the_log->entries[index];
  entry.site = site.id;
  entry.traits = site.traits;
  entry.left_size = static_cast<std::uint8_t>(left.size);
  entry.right_size = static_cast<std::uint8_t>(right.size);
  std::uint8_t* next = entry.operands;
  for (std::uint64_t at = 0; at < left.size; ++at) *next++ = left.data[at];
  for (std::uint64_t at = 0; at < right.size; ++at) *next++ = right.data[at];
  __atomic_store_n(&the_log->count, index + 1, __ATOMIC_RELEASE);
}

void append_integers(wire::ComparisonSite site, std::uint64_t left, std::uint64_t right) {
  append(site, {pointer(&left), site.width}, {pointer(&right), site.width});
}

Operand contents_of_string(wire::OperandForm form, const void* string) {
  const auto* const words = static_cast<const std::uint64_t*>(string);
  if (form == wire::OperandForm::kGnuString) return {pointer(words[0]), words[1]};
  const auto* const bytes = static_cast<const std::uint8_t*>(string);
  const bool on_heap = (bytes[0] & 1) != 0;
  return on_heap ? Operand{pointer(words[2]), words[1]} : Operand{bytes + 1, bytes[0] / 2U};
}

Operand find_operand(wire::OperandForm form, const void* address, std::uint64_t offset, std::uint64_t limit) {
  if (address == nullptr) return {};
  limit = smaller<std::uint64_t>(limit, wire::kMaxOperandSize);
  const auto* const bytes = static_cast<const std::uint8_t*>(address);
  if (form == wire::OperandForm::kMemory) return {bytes, limit};
  if (form == wire::OperandForm::kText) {
    std::uint64_t size = 0;
    while (size < limit && bytes[size] != 0) ++size;
    return {bytes, size};
  }
  const Operand whole = contents_of_string(form, address);
  if (offset > whole.size) return {};
  return {whole.data + offset, smaller(whole.size - offset, limit)};
}

std::uint64_t hash_of(std::uint64_t hash, Operand operand) {
  for (std::uint64_t at = 0; at < operand.size; ++at) hash = mix(hash, operand.data[at]);
  return mix(hash, ~operand.size);
}

}  // namespace

void log_comparisons(wire::ComparisonLog& log) {
  if (sieve != nullptr) {
    zero_bytes(sieve, sizeof *sieve);
  } else {
    sieve = static_cast<Sieve*>(map_own_memory(sizeof(Sieve), PROT_READ | PROT_WRITE));
  }
  the_log = &log;
  switch_logging(sieve != nullptr);
}

void stop_logging_comparisons() { switch_logging(false); }

}  // namespace beagle::runtime

namespace runtime = beagle::runtime;

[[gnu::visibility("default")]] void __beagle_log_integers(std::uint64_t site, std::uint64_t left,
                                                          std::uint64_t right) {
  const auto known = runtime::unpack(site);
  if (runtime::sieve != nullptr &&
      runtime::sieve->admits(known.id, runtime::mix(runtime::mix(1, left), right),
                             runtime::kIntegersPerSite)) {
    runtime::append_integers(known, left, right);
  }
}

[[gnu::visibility("default")]] void __beagle_log_switch(std::uint64_t site, std::uint64_t value,
                                                        const std::uint64_t* cases,
                                                        std::uint64_t case_count) {
  const auto known = runtime::unpack(site);
  if (runtime::sieve == nullptr ||
      !runtime::sieve->admits(known.id, runtime::mix(1, value), runtime::kValuesPerSwitch)) {
    return;
  }
  for (std::uint64_t index = 0; index < runtime::smaller(case_count, runtime::kMaxCases); ++index) {
    runtime::append_integers(known, value, cases[index]);
  }
}

[[gnu::visibility("default")]] void __beagle_log_bytes(std::uint64_t site, const void* left,
                                                       std::uint64_t left_offset, std::uint64_t left_limit,
                                                       const void* right, std::uint64_t right_limit) {
  if (runtime::sieve == nullptr) return;
  const auto known = runtime::unpack(site);
  const runtime::Operand first = runtime::find_operand(known.left_form, left, left_offset, left_limit);
  const runtime::Operand second = runtime::find_operand(known.right_form, right, 0, right_limit);
  if (first.size + second.size > 0 &&
      runtime::sieve->admits(known.id, runtime::hash_of(runtime::hash_of(1, first), second),
                             runtime::kBytesPerSite)) {
    runtime::append(known, first, second);
  }
}
