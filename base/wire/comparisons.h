#pragma once

// Comparison feedback: what the pass passes to the runtime, what the runtime logs for the fuzzer, and the
// section of compared constants.

#include <cstdint>

namespace beagle::wire {

/// Longer operands are cut.
inline constexpr std::uint32_t kMaxOperandSize = 32;

/// How to find the bytes behind a pointer.
enum class OperandForm : std::uint8_t {
  kMemory,
  /// It ends at a NUL.
  kText,
  /// A std::string of libstdc++, and of libc++.
  kGnuString,
  kLlvmString,
};

// A comparison's traits.
inline constexpr std::uint8_t kComparesIntegers = 1;
inline constexpr std::uint8_t kRightIsConstant = 2;
inline constexpr std::uint8_t kComparesOrder = 4;
inline constexpr std::uint8_t kCanBeForced = 8;

/// A comparison that can be forced finds its operands equal while Module::forced[id % kForcedSlots] is its
/// id.
inline constexpr std::uint32_t kForcedSlots = 64;

/// What is known of a comparison when it is compiled. It travels as one 64-bit argument.
struct ComparisonSite {
  std::uint32_t id;
  std::uint8_t traits;
  /// For integers, in bytes.
  std::uint8_t width;
  OperandForm left_form;
  OperandForm right_form;
};
static_assert(sizeof(ComparisonSite) == sizeof(std::uint64_t));

struct LoggedComparison {
  std::uint32_t site;
  std::uint8_t traits;
  std::uint8_t left_size;
  std::uint8_t right_size;
  /// The left operand, and straight after it the right.
  std::uint8_t operands[2 * kMaxOperandSize];
};

inline constexpr std::uint32_t kMaxLoggedComparisons = 1U << 15;

/// The fuzzer zeroes `count` before a run.
struct ComparisonLog {
  std::uint32_t count;
  LoggedComparison entries[kMaxLoggedComparisons];
};

/// A section that is never loaded. Each record is three bytes (kTokenVersion, a TokenKind and a size) and
/// then the token. A reader skips the records of other versions.
inline constexpr const char* kTokenSection = ".beagle.tokens";
inline constexpr std::uint8_t kTokenVersion = 1;
enum class TokenKind : std::uint8_t { kString, kInteger };
/// Has records of the same form: every short string of the program's, compared or not, in the source's order.
inline constexpr const char* kWordSection = ".beagle.words";

}  // namespace beagle::wire

// Called only while Module::logging is set. `site` is a ComparisonSite.
extern "C" {
void __beagle_log_integers(std::uint64_t site, std::uint64_t left, std::uint64_t right);
void __beagle_log_switch(std::uint64_t site, std::uint64_t value, const std::uint64_t* cases,
                         std::uint64_t case_count);
void __beagle_log_wide(std::uint64_t site, std::uint64_t left_low, std::uint64_t left_high,
                       std::uint64_t right_low, std::uint64_t right_high);
/// The program reads a constant table at `offset`; or a select picks that one of its two values. Only the id
/// in `site` counts, and names the table.
void __beagle_log_cell(std::uint64_t site, std::uint64_t offset);
/// The left operand starts at `left_offset`. Neither is longer than its limit.
void __beagle_log_bytes(std::uint64_t site, const void* left, std::uint64_t left_offset,
                        std::uint64_t left_limit, const void* right, std::uint64_t right_limit);
}
