#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/execution/sanitizers/sanitizers.h"

namespace beagle {

/// One function in a stack, inlined or not. What is not known is empty or 0.
struct Frame {
  /// The program or library, and an address as in its symbol table.
  std::string module;
  std::uint64_t address = 0;
  std::string function{};
  std::string file{};
  std::uint32_t line = 0;
  /// Neither the C or C++ library's nor a sanitizer's.
  bool user = false;
  /// These two serve to place a fault, and are not stored. The line on which the function starts; and whether
  /// it only carries out a failure that its caller decided on.
  std::uint32_t first_line = 0;
  bool helper = false;
};

/// What a fault does, the worst first.
enum class Effect : std::uint8_t { kWrite, kRead, kNull, kAbort, kArithmetic, kResource };

inline constexpr std::string_view kEffectNames[] = {"write", "read",       "null",
                                                    "abort", "arithmetic", "resource"};
inline constexpr std::string_view kHang = "hang";
inline constexpr std::string_view kOutOfMemory = "out-of-memory";
inline constexpr std::string_view kStackOverflow = "stack-overflow";
inline constexpr std::string_view kLeak = "memory-leak";
inline constexpr std::string_view kHugeAllocation = "huge-allocation";
inline constexpr std::string_view kBadFree = "bad-free";
/// Starts the kind of a fault whose class the program has named.
inline constexpr std::string_view kNamedFailure = "failure:";

/// What went wrong in one run, and where.
struct Fault {
  /// Such as "heap-buffer-overflow" or "assertion-failure".
  std::string kind;
  Effect effect = Effect::kAbort;
  int signal = 0;
  /// Top first.
  std::vector<Frame> stack{};
  /// The frame that is to blame, and its line of source if that can be read.
  Frame site{};
  std::string source{};
  /// Equal for faults of one bug.
  std::string signature{};
  /// Faults that share one of these are one bug too. For a stack overflow, the functions that call each
  /// other; for a wild access, its line's variables within that run of statements; for undefined arithmetic,
  /// its line.
  std::vector<std::string> cycle{};
  /// A sanitizer's report, with symbols; and the last that the program itself wrote to standard error.
  std::string sanitizer_report{};
  std::string output{};
  /// Under --network: the last of what client and server said.
  std::string conversation{};
  /// A sentence on what made the place less exact than it could be.
  std::string missing{};
  /// The program had turned its standard error away from the report. Not stored.
  bool silenced = false;
  /// The run went on after it, to its end. Not stored.
  bool recovered = false;
};

/// Chooses the site, signature and cycle from the kind and the stack.
void place_fault(Fault& fault);

[[nodiscard]] bool same_bug(const Fault& a, const Fault& b);
/// The same bug, showing in the same way: what minimising has to keep.
[[nodiscard]] bool same_fault(const Fault& a, const Fault& b);
/// The same bug in another build, where lines and addresses may have moved. Only for faults of one input.
[[nodiscard]] bool same_bug_moved(const Fault& before, const Fault& after);

/// The one whose report it has, if any.
[[nodiscard]] std::optional<Sanitizer> reporter_of(const Fault& fault);
/// AddressSanitizer reports it as an access to memory that is not the program's to use, or as a bad free.
[[nodiscard]] bool is_bad_access(const Fault& fault);
/// The run did not end by itself, so each replay costs the hang limit, or gigabytes.
[[nodiscard]] bool was_stopped(const Fault& fault);

/// "high", "medium" or "low".
[[nodiscard]] std::string_view severity_of(const Fault& fault);
/// "ns::parse" for "ns::parse<int>(char const*)".
[[nodiscard]] std::string short_name(std::string_view function);

// These three are safe to print.

/// "parse at /src/a.c:12", or with less to go on "parse at a.out+0x1234".
[[nodiscard]] std::string describe(const Frame& frame);
/// "heap-buffer-overflow (write)".
[[nodiscard]] std::string kind_text(const Fault& fault);
/// "heap-buffer-overflow (write) in parse at a.c:12".
[[nodiscard]] std::string headline(const Fault& fault);

}  // namespace beagle
