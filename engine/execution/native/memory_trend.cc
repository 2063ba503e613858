#include "engine/execution/native/memory_trend.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

/// Many programs fill memory for a moment.
constexpr auto kLeastAge = 750ms;
/// In bytes a second.
constexpr double kLeastPace = 50 << 20;
constexpr Seconds kHorizon = 30s;

}  // namespace

void MemoryTrend::add(MemoryUse use, std::chrono::nanoseconds age, std::chrono::nanoseconds time_limit) {
  last_ = {use, age};
  if (age <= time_limit / 3) early_ = last_;
  if (age <= time_limit * 3 / 4) late_ = last_;
}

bool MemoryTrend::heads_past(std::uint64_t resident_limit) const {
  if (last_.age < kLeastAge || last_.age == late_.age) return false;
  const auto resident = static_cast<double>(last_.use.resident_bytes);
  const double pace =
      (resident - static_cast<double>(late_.use.resident_bytes)) / Seconds{last_.age - late_.age}.count();
  if (pace < kLeastPace) return false;
  if (last_.use.claimed_bytes > resident_limit) return true;
  // One large buffer is claimed at the start. One that doubles as it fills has done so since `early_`.
  const bool still_claiming = last_.use.claimed_bytes > early_.use.claimed_bytes;
  return still_claiming && resident + pace * kHorizon.count() > static_cast<double>(resident_limit);
}

}  // namespace beagle
