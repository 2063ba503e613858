#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "tools/compare/result.h"

// Reads what a fuzzer left behind: ours, AFL's and AFL++'s folders, or a flat corpus such as libFuzzer's.
namespace beagle::compare {

struct Find {
  std::filesystem::path path;
  Moment moment;
};

struct Haul {
  /// Each in the order found.
  std::vector<Find> corpus;
  std::vector<Find> crashes;
  /// From fuzzer_stats or libFuzzer's log; 0 if neither tells.
  std::uint64_t runs = 0;
  /// There is a file of the kind that libFuzzer saves before it exits with an error.
  bool has_artifact = false;
};

/// A fuzzer's command, once it has ended.
struct FinishedCommand {
  std::filesystem::path finds;
  std::filesystem::path log;
  std::filesystem::file_time_type start;
  double seconds = 0;
};

/// A find is dated by finds.csv, else by AFL++'s "time:" and "execs:" in its name, else by the file's own
/// time, with the runs taken to have come at an even pace. Finds beyond `budget` are left out.
[[nodiscard]] Haul harvest(const FinishedCommand& command, const Budget& budget);

}  // namespace beagle::compare
