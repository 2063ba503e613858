// A checking build's only coverage: one counter for each faulty place.

#include "llvm_mode/checks_runtime/sites.h"

#include <unwind.h>

#include "base/wire/checking.h"
#include "llvm_mode/runtime/harness.h"
#include "llvm_mode/runtime/modules.h"

extern "C" {
// The linker marks the program's file and its code.
[[gnu::visibility("hidden")]] extern const char __ehdr_start[];
[[gnu::visibility("hidden")]] extern const char _start[];
extern const char _etext[];
}

namespace beagle::checks {
namespace {

std::uint8_t spare_counters[wire::kFaultCounters];
std::uint64_t spare_ticks;
wire::Module module{wire::kModuleVersion, wire::kFaultCounters, 0, spare_counters, &spare_ticks, nullptr};

/// Far more bits than counters, so that a run alone shows a fault that shares its counter with another.
constexpr std::uint64_t kPrintedBits = 1U << 22;
std::uint8_t printed[kPrintedBits / 8];
bool reported;

template <typename Pointer>
std::uintptr_t number(Pointer pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

[[gnu::constructor(101)]] void register_counters() {
  // A volatile use keeps it through any linker's clean-up.
  [[maybe_unused]] const char* volatile signature = BEAGLE_CHECKING_SIGNATURE;
  runtime::register_module(module, number(&module));
}

std::uint64_t mix(std::uint64_t sum, std::uint64_t value) {
  constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  sum = (sum ^ value) * kMultiplier;
  return (sum ^ sum >> 32) * kMultiplier >> 16;
}

bool starts_with(const char* text, const char* prefix) {
  while (*prefix != '\0' && *text == *prefix) ++text, ++prefix;
  return *prefix == '\0';
}

/// Adds `address` to `site`. Gives false if it lies in a library of the system, whose caller is to blame.
bool add_place(Site& site, std::uintptr_t address) {
  if (address >= number(__ehdr_start) && address < number(_etext)) {
    site = mix(site, address - number(__ehdr_start));
    return true;
  }
  runtime::LoadedFile file{"", 0};
  if (!runtime::find_loaded_file(address, file)) return true;
  std::uint64_t name = 0;
  for (const char* letter = file.name; *letter != '\0'; ++letter)
    name = *letter == '/' ? 0 : mix(name, static_cast<std::uint8_t>(*letter));
  site = mix(site ^ name, address - file.bias);
  return !starts_with(file.name, "/lib") && !starts_with(file.name, "/usr/lib");
}

Site marked(Site place, Kind kind) { return place << 1 | (kind == Kind::kAccess || kind == Kind::kHeap); }

struct Walk {
  Site site;
  /// The frames before the sanitizer's are this object's.
  bool reached_sanitizer = false;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* state) {
  Walk& walk = *static_cast<Walk*>(state);
  const std::uintptr_t address = _Unwind_GetIP(context);
  if (is_in_sanitizer(reinterpret_cast<const void*>(address))) {
    walk.reached_sanitizer = true;
  } else if (walk.reached_sanitizer && add_place(walk.site, address)) {
    return _URC_END_OF_STACK;
  }
  return _URC_NO_REASON;
}

}  // namespace

/// Clang puts the sanitizers right after the start-up code, and this object is the first that follows.
bool is_in_sanitizer(const void* address) {
  return number(address) >= number(_start) && number(address) < number(&is_in_sanitizer);
}

Site site_at(Kind kind, const void* address) {
  if (is_in_sanitizer(address)) return site_of_caller(kind);
  Site site = mix(1, static_cast<Site>(kind));
  add_place(site, number(address));
  return marked(site, kind);
}

Site site_of_caller(Kind kind) {
  // The sanitizers are built without frame pointers.
  Walk walk{mix(1, static_cast<Site>(kind))};
  _Unwind_Backtrace(visit_frame, &walk);
  return marked(walk.site, kind);
}

bool count_fault(Site site) {
  module.counters[site / 2 % wire::kFaultCounters] = site % 2 != 0 ? wire::kBadAccess : wire::kOtherFault;
  if (__beagle_is_fuzzing() != 0) return false;
  reported = true;
  const auto bit = static_cast<std::uint8_t>(1U << site % 8);
  return (__atomic_fetch_or(&printed[site % kPrintedBits / 8], bit, __ATOMIC_RELAXED) & bit) == 0;
}

bool has_reported() { return reported; }

}  // namespace beagle::checks
