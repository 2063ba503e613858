#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/mutation/patches.h"
#include "engine/stages/visit.h"

namespace beagle {

/// The stage that logs an entry's comparisons and, where one operand came from the input, writes the other
/// there. It also feeds havoc with operands and tokens. One serves a whole campaign, and keeps its own
/// budget.
class InputToState {
 public:
  InputToState(Workbench& bench, bool colourises) : bench_{bench}, colourises_{colourises} {}

  /// Does nothing if the entry has had its turn, or the stage cannot afford it yet.
  void run(Visit& visit);
  /// Between visits, spends what is left on entries that still wait for their turn, if they are favoured or
  /// reached a new edge.
  void catch_up();

 private:
  /// One way to read a comparison: which side is `found` is a guess unless the other is a constant.
  struct Reading {
    /// The site and the side.
    std::uint64_t source;
    /// Equal for readings that ask the same of an input.
    std::uint64_t goal;
    OperandPair pair;
    bool constant;
  };

  struct Attempt {
    Patch patch;
    std::uint64_t goal;
    /// The lowest go first.
    std::uint64_t rank;
  };

  [[nodiscard]] Entry* next_in_line();
  [[nodiscard]] bool affords(const Entry& entry) const;
  void solve(Visit& visit);
  /// By source.
  std::vector<Reading> log(ByteView input, const Entry& entry);
  void remember(std::span<const Reading> readings, ByteView input);
  std::vector<Attempt> plan(PatchFinder& finder, std::span<const Reading> readings,
                            std::span<const Reading> colourised);
  void try_all(Visit& visit, std::span<const Attempt> attempts);

  Workbench& bench_;
  const bool colourises_;
  /// Runs made towards each goal since it last gave a find.
  std::unordered_map<std::uint64_t, std::uint32_t> tries_;
  /// Entries before it have had their turn, or get one only if they are favoured or visited.
  SeedId next_entry_ = 0;
  /// Runner::work() when fuzzing began.
  std::optional<std::uint64_t> first_work_;
  /// The stage's work since then, logging included, and its finds with a new edge.
  std::uint64_t spent_ = 0;
  std::uint64_t finds_ = 0;
};

}  // namespace beagle
