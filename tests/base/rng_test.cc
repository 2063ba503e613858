#include "base/rng.h"

#include <gmock/gmock.h>

#include <array>
#include <vector>

namespace beagle {
namespace {

using testing::ElementsAre;

std::vector<std::uint64_t> first_five(Rng rng) {
  return {rng.next(), rng.next(), rng.next(), rng.next(), rng.next()};
}

TEST(Rng, MatchesRomuDuoJrFromAGivenState) {
  EXPECT_THAT(first_five(Rng{Rng::State{1, 2}}),
              ElementsAre(0x0000000000000001U, 0xA7067D009E98AE96U, 0x027A62BA58000000U, 0xBBF058BED6B89BBDU,
                          0x7FFDBD09495C0BAAU));
}

TEST(Rng, SeedsThroughSplitMix64) {
  EXPECT_THAT(first_five(Rng{0}), ElementsAre(0xE220A8397B1DCDAFU, 0x55FCF1B3F366CA7CU, 0xB53A06F1179F4FDBU,
                                              0x7F84F708E631F6C8U, 0xD11049A7010D66B7U));
}

TEST(Rng, BelowIsUniformOverItsRange) {
  Rng rng{1};
  std::array<int, 7> counts{};
  for (int i = 0; i < 70'000; ++i) ++counts.at(rng.below(7));
  for (const int count : counts) EXPECT_NEAR(count, 10'000, 400);
}

}  // namespace
}  // namespace beagle
