// Which runs go to a checking build, and which of its faults are kept.

#include "engine/checking/shortlist.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "base/rng.h"
#include "base/wire/checking.h"
#include "base/wire/harvest.h"
#include "engine/checking/fault_sites.h"

namespace beagle::test {
namespace {

void offer(Shortlist& shortlist, const std::string& input, std::uint32_t edges, std::uint32_t path) {
  shortlist.offer(as_bytes(input), {.path_hash = path, .trace = {}, .edge_set_hash = edges});
}

std::vector<std::string> take(Shortlist& shortlist, std::size_t count) {
  Batch batch;
  shortlist.take(count, batch);
  std::vector<std::string> inputs(batch.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = as_text(batch.input(i));
  return inputs;
}

TEST(Shortlist, SharesTheRunsAmongItsLanesInBatchesOfAnySize) {
  for (const std::size_t size : {1U, 2U, 100U}) {
    Shortlist shortlist;
    for (std::uint32_t i = 1; i <= 1000; ++i) {
      offer(shortlist, "edges", 10'000 + i, 10'000 + i);
      offer(shortlist, "counts", 10'001, 20'000 + i);
      offer(shortlist, "same", 10'001, 20'001);
    }
    std::map<std::string, int> counts;
    for (std::size_t taken = 0; taken < 500; taken += size) {
      for (const std::string& input : take(shortlist, size)) ++counts[input];
    }
    EXPECT_THAT(counts, testing::ElementsAre(std::pair{"counts", 100}, std::pair{"edges", 300},
                                             std::pair{"same", 100}));
  }
}

TEST(Shortlist, UrgentRunsGoFirstEvenIfTheyRepeat) {
  Shortlist shortlist;
  offer(shortlist, "new", 7, 8);
  for (int i = 0; i < 100; ++i) shortlist.offer(as_bytes("urgent"), {.path_hash = 8, .trace = {}}, true);
  EXPECT_EQ(take(shortlist, 200), std::vector<std::string>(100, "urgent"));
  EXPECT_EQ(take(shortlist, 200), std::vector<std::string>{"new"});
}

TEST(Shortlist, AFloodOfRepeatsCrowdsOutNothingNewAndIsSampledFromEndToEnd) {
  Shortlist shortlist;
  offer(shortlist, "rare", 7, 8);
  for (int i = 0; i < 200'000; ++i) offer(shortlist, i < 100'000 ? "early" : "late", 1, 2);
  std::map<std::string, int> counts;
  while (!shortlist.empty()) {
    for (const std::string& input : take(shortlist, 100)) ++counts[input];
  }
  EXPECT_EQ(counts["rare"], 1);
  EXPECT_LT(counts["early"] + counts["late"], 10'000);
  EXPECT_NEAR(counts["early"], counts["late"], 100);
}

TEST(EdgeSetHash, DependsOnEachEdgeAndOnNoCount) {
  constexpr std::uint32_t kEdges = 256;
  const auto harvest = std::make_unique_for_overwrite<wire::Harvest>();
  const auto hash_of = [&](const Bytes& counts) {
    alignas(wire::kBlockSize) std::uint8_t counters[kEdges], seen[kEdges] = {};
    std::ranges::copy(counts, counters);
    wire::harvest(wire::best_simd(), counters, seen, {wire::blocks_for(kEdges)}, *harvest);
    return wire::edge_set_hash(*harvest);
  };
  Rng rng{1};
  Bytes counts(kEdges);
  std::set<std::uint32_t> hashes;
  for (std::uint32_t edge = 0; edge < kEdges; ++edge) {
    Bytes alone(kEdges);
    alone[edge] = counts[edge] = 1;
    const std::uint32_t hash = hash_of(counts);
    hashes.insert({hash, hash_of(alone)});
    counts[rng.below(edge + 1)] = static_cast<std::uint8_t>(1 + rng.below(255));
    EXPECT_EQ(hash_of(counts), hash);
  }
  EXPECT_EQ(hashes.size(), 2 * kEdges - 1);
}

TEST(FaultSites, ASiteIsNewAgainOnlyWithoutABadAccessThatAlwaysCameWithIt) {
  const Hit access = make_hit(1, wire::kBadAccess), shift = make_hit(2, wire::kOtherFault),
            sum = make_hit(3, wire::kOtherFault);
  FaultSites sites;
  EXPECT_FALSE(sites.is_new({}));
  sites.add(std::vector{access, shift, sum});
  EXPECT_FALSE(sites.is_new(std::vector{access, sum}));
  EXPECT_TRUE(sites.is_new(std::vector{shift, sum}));
  sites.add(std::vector{shift, sum});
  EXPECT_FALSE(sites.is_new(std::vector{sum}));
}

}  // namespace
}  // namespace beagle::test
