#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "engine/execution/executor.h"

namespace beagle {

/// How many of some inputs hit each edge of a program.
struct EdgeCounts {
  /// Hears of each batch that has run, with its traces, and of the part of the files that is done.
  using Listener = std::function<void(const Batch&, double)>;

  /// Runs equal files once. Throws a UserError if the target cannot be started.
  [[nodiscard]] static EdgeCounts of(const TargetOptions& target,
                                     std::span<const std::filesystem::path> files,
                                     const Listener& listener = {},
                                     std::chrono::milliseconds timeout = std::chrono::seconds{5});
  /// What runs before the fork point, such as constructors and a harness's set-up, counts only in a process
  /// that is started for its input.
  void add_start_up(TargetOptions target, std::span<const std::filesystem::path> files);
  /// Adds what the last few of these reach in a moment.
  void add_hangs(const TargetOptions& target, std::span<const std::filesystem::path> files);

  std::vector<std::uint32_t> inputs_by_edge;
  MapLayout layout;
  std::size_t inputs = 0;

 private:
  void add_missing(const EdgeCounts& other);
};

}  // namespace beagle
