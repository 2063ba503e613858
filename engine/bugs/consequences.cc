#include "engine/bugs/consequences.h"

#include <algorithm>

namespace beagle {
namespace {

/// Uses of one uninitialised value tend to lie this close.
constexpr std::uint32_t kNearbyLines = 3;

/// The block or variable that AddressSanitizer says was overrun or freed. Empty if it names none.
std::string_view object_of(const Fault& fault) {
  const std::string_view report = fault.sanitizer_report;
  if (const std::size_t end = report.find(" <== Memory access"); end != std::string::npos) {
    const std::size_t start = report.rfind('\n', end) + 1;
    return report.substr(start, end - start);
  }
  const std::size_t start = std::min(report.find("-byte region ["), report.find("global variable "));
  return start == std::string::npos ? "" : report.substr(start, report.find('\n', start) - start);
}

bool in_one_function(const Fault& a, const Fault& b) { return a.site.function == b.site.function; }

std::uint32_t lines_between(const Fault& a, const Fault& b) {
  const bool comparable = a.site.file == b.site.file && a.site.line != 0;
  return comparable ? std::max(a.site.line, b.site.line) - std::min(a.site.line, b.site.line) : UINT32_MAX;
}

bool is_stale_use(const Fault& fault) { return fault.kind.find("use-after") != std::string::npos; }

bool follows_from(const Fault& later, const Fault& earlier) {
  if (reporter_of(later) == Sanitizer::kMemory && later.kind == earlier.kind)
    return in_one_function(later, earlier) && lines_between(later, earlier) <= kNearbyLines;
  if (!is_caught(earlier) || !is_bad_access(later)) return false;
  const bool wrote = earlier.effect == Effect::kWrite;
  if (wrote && (later.kind == kBadFree || later.kind == "wild-jump")) return true;
  if (!is_caught(later)) return in_one_function(later, earlier) || !later.site.user;
  return !object_of(later).empty() && object_of(later) == object_of(earlier) &&
         (in_one_function(later, earlier) || is_stale_use(earlier) ||
          (wrote && later.effect == Effect::kRead));
}

std::vector<std::string> top_functions(const Fault& fault, std::size_t count) {
  std::vector<std::string> names;
  for (const Frame& frame : fault.stack) {
    if (frame.user && names.size() < count) names.push_back(short_name(frame.function));
  }
  return names;
}

/// A bad read does its harm in its own function, or in the one that it returns the value to. To
/// MemorySanitizer the value is uninitialised, also in a function that it is then passed to.
bool may_cause(const Fault& access, const Fault& fault) {
  if (access.effect == Effect::kWrite || is_stale_use(access) || fault.site.function.empty()) return true;
  const std::vector<std::string> readers = top_functions(access, 2);
  std::vector<std::string> users = top_functions(fault, reporter_of(fault) == Sanitizer::kMemory ? 2 : 0);
  users.push_back(short_name(fault.site.function));
  return std::ranges::find_first_of(readers, users) != readers.end();
}

}  // namespace

bool is_caught(const Fault& fault) {
  const auto says = [&](const char* words) {
    return fault.sanitizer_report.find(words) != std::string::npos;
  };
  return is_bad_access(fault) && !says("Sanitizer: SEGV") && !says("Sanitizer: BUS");
}

void drop_consequences(std::vector<Fault>& faults) {
  std::vector<Fault> kept;
  for (const Fault& fault : faults) {
    // An index out of bounds, a null pointer or a divisor of 0 is announced, and then has its effect.
    const auto is_its_effect = [&](const Fault& other) {
      return reporter_of(other) != Sanitizer::kUndefined && other.kind != kLeak &&
             lines_between(fault, other) == 0;
    };
    if (reporter_of(fault) == Sanitizer::kUndefined && std::ranges::any_of(faults, is_its_effect)) continue;
    const auto cause = std::ranges::find_if(kept, [&](const Fault& earlier) {
      return same_fault(fault, earlier) || follows_from(fault, earlier);
    });
    if (cause == kept.end()) {
      kept.push_back(fault);
    } else {
      cause->recovered &= fault.recovered;
    }
  }
  faults = std::move(kept);
}

bool is_explained(const Fault& fault, std::span<const Fault> with_address) {
  // A crash that comes in both layouts of memory needs no overflow.
  const auto is_same_crash = [&](const Fault& other) {
    return !other.recovered && !is_caught(other) && same_bug(fault, other);
  };
  return fault.effect <= Effect::kNull && std::ranges::none_of(with_address, is_same_crash) &&
         std::ranges::any_of(with_address,
                             [&](const Fault& other) { return is_caught(other) && may_cause(other, fault); });
}

}  // namespace beagle
