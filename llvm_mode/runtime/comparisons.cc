// Threads are not kept apart here: a race costs an entry, and never a write out of bounds.

#include "llvm_mode/runtime/comparisons.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/modules.h"
#include "llvm_mode/runtime/scores.h"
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

/// Null unless this run is being logged.
wire::ComparisonLog* the_log;
Sieve* sieve;

struct Operand {
  const std::uint8_t* data;
  std::uint64_t size;
};

wire::ComparisonSite unpack(std::uint64_t site) { return __builtin_bit_cast(wire::ComparisonSite, site); }

void append(wire::ComparisonSite site, Operand left, Operand right) {
  wire::ComparisonLog* const log = the_log;
  if (log == nullptr || log->count >= wire::kMaxLoggedComparisons) return;
  const std::uint32_t index = log->count % wire::kMaxLoggedComparisons;
  wire::LoggedComparison& entry = log->entries[index];
  entry.site = site.id;
  entry.traits = site.traits;
  entry.left_size = static_cast<std::uint8_t>(left.size);
  entry.right_size = static_cast<std::uint8_t>(right.size);
  std::uint8_t* next = entry.operands;
  for (std::uint64_t at = 0; at < left.size; ++at) *next++ = left.data[at];
  for (std::uint64_t at = 0; at < right.size; ++at) *next++ = right.data[at];
  __atomic_store_n(&log->count, index + 1, __ATOMIC_RELEASE);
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

/// The sums that are right would use up their site's quota, and hide one that needs repair.
bool is_sound_checksum(wire::ComparisonSite site, bool equal) {
  return equal && connection()->orders->forced[site.id % wire::kForcedSlots] == site.id;
}

void compare_bytes(wire::ComparisonSite site, Operand left, Operand right) {
  std::uint64_t matched = 0;
  while (matched < left.size && matched < right.size && left.data[matched] == right.data[matched]) ++matched;
  const bool equal = matched == left.size && matched == right.size;
  if (is_scoring())
    score_prefix(site, (site.traits & wire::kRightIsConstant) != 0 ? hash_of(1, right) : 0, matched, equal);
  if (the_log != nullptr && left.size + right.size > 0 && !is_sound_checksum(site, equal) &&
      sieve->admits(site.id, hash_of(hash_of(1, left), right), kBytesPerSite)) {
    append(site, left, right);
  }
}

}  // namespace

void log_comparisons(wire::ComparisonLog& log) {
  if (sieve != nullptr) {
    zero_bytes(sieve, sizeof *sieve);
  } else {
    sieve = static_cast<Sieve*>(map_own_memory(sizeof(Sieve), PROT_READ | PROT_WRITE));
  }
  if (sieve == nullptr) return;
  the_log = &log;
  switch_logging(true);
}

void stop_logging_comparisons() {
  the_log = nullptr;
  switch_logging(is_scoring());
}

void follow_orders_to_score(const Connection& fuzzer) {
  if (is_scoring() == fuzzer.orders->scoring) return;
  score_for(fuzzer.orders->scoring ? &fuzzer : nullptr);
  switch_logging(is_scoring());
}

}  // namespace beagle::runtime

namespace runtime = beagle::runtime;

[[gnu::visibility("default")]] void __beagle_log_integers(std::uint64_t site, std::uint64_t left,
                                                          std::uint64_t right) {
  const auto known = runtime::unpack(site);
  if (runtime::is_scoring()) runtime::score_integers(known, left, right);
  if (runtime::the_log != nullptr && !runtime::is_sound_checksum(known, left == right) &&
      runtime::sieve->admits(known.id, runtime::mix(runtime::mix(1, left), right),
                             runtime::kIntegersPerSite)) {
    runtime::append_integers(known, left, right);
  }
}

[[gnu::visibility("default")]] void __beagle_log_switch(std::uint64_t site, std::uint64_t value,
                                                        const std::uint64_t* cases,
                                                        std::uint64_t case_count) {
  const auto known = runtime::unpack(site);
  if (runtime::the_log == nullptr ||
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
  const auto known = runtime::unpack(site);
  runtime::compare_bytes(known, runtime::find_operand(known.left_form, left, left_offset, left_limit),
                         runtime::find_operand(known.right_form, right, 0, right_limit));
}

[[gnu::visibility("default")]] void __beagle_log_wide(std::uint64_t site, std::uint64_t left_low,
                                                      std::uint64_t left_high, std::uint64_t right_low,
                                                      std::uint64_t right_high) {
  std::uint64_t left[] = {left_low, left_high};
  std::uint64_t right[] = {right_low, right_high};
  runtime::compare_bytes(runtime::unpack(site), {runtime::pointer(left), sizeof left},
                         {runtime::pointer(right), sizeof right});
}

[[gnu::visibility("default")]] void __beagle_log_cell(std::uint64_t site, std::uint64_t offset) {
  if (runtime::is_scoring()) runtime::note_cell(runtime::unpack(site).id, offset);
}
