#include "engine/execution/native/memory_trend.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <functional>

namespace beagle {
namespace {

using namespace std::chrono_literals;

/// Megabytes, by the run's age in milliseconds.
using Curve = std::function<std::uint64_t(std::uint64_t)>;

Curve rising(std::uint64_t per_second) {
  return [per_second](std::uint64_t age) { return 1 + per_second * age / 1000; };
}

Curve level(std::uint64_t size) {
  return [size](std::uint64_t) { return size; };
}

bool heads_past_2_gb(const Curve& resident, const Curve& claimed, std::chrono::milliseconds limit = 1s) {
  MemoryTrend trend;
  for (auto age = 0ms; age < limit; age += 50ms) {
    const auto at = static_cast<std::uint64_t>(age.count());
    trend.add({resident(at) << 20, claimed(at) << 20}, age, limit);
  }
  return trend.heads_past(std::uint64_t{2} << 30);
}

TEST(MemoryTrend, ForeseesTheEndOfSteadyAllocation) {
  EXPECT_TRUE(heads_past_2_gb(rising(100), rising(100)));
  EXPECT_FALSE(heads_past_2_gb(rising(60), rising(60))) << "that takes more than half a minute";
}

TEST(MemoryTrend, ForeseesTheEndOfABufferThatDoubles) {
  for (std::uint64_t pace = 80; pace < 1000; pace += 10) {
    const Curve doubling = [pace](std::uint64_t age) { return std::bit_ceil(rising(pace)(age)); };
    EXPECT_TRUE(heads_past_2_gb(rising(pace), doubling)) << pace;
  }
}

TEST(MemoryTrend, JudgesOneBufferByItsSize) {
  EXPECT_FALSE(heads_past_2_gb(rising(500), level(1000)));
  EXPECT_TRUE(heads_past_2_gb(rising(500), level(3000)));
}

TEST(MemoryTrend, ARunThatHasStoppedFillingMemoryOnlyHangs) {
  const Curve full = [](std::uint64_t age) { return std::min<std::uint64_t>(2 * age, 1000); };
  EXPECT_FALSE(heads_past_2_gb(full, full));
  EXPECT_FALSE(heads_past_2_gb(full, level(3000)));
}

TEST(MemoryTrend, SaysNothingOfAShortRun) {
  EXPECT_FALSE(heads_past_2_gb(rising(1000), rising(1000), 400ms));
  EXPECT_FALSE(MemoryTrend{}.heads_past(1));
}

}  // namespace
}  // namespace beagle
