#pragma once

#include <filesystem>
#include <string>
#include <vector>

// A campaign over time, from the tables in its folder. AFL's and AFL++'s give a part of it.
namespace beagle {

struct Series {
  struct Point {
    /// Of fuzzing: the time between two starts does not count.
    double seconds;
    double value;
  };

  std::string name;
  std::vector<Point> points{};
};

/// A time of fuzzing without a pause, in seconds on the file server's clock.
struct Stretch {
  double start;
  double end;
};

struct History {
  /// What is missing or makes no sense stays empty.
  [[nodiscard]] static History read(const std::filesystem::path& campaign);

  /// The folder's name.
  std::string name;
  /// Beagle wrote it.
  bool ours = false;
  std::vector<Stretch> stretches;
  Series edges{"edges"};
  Series speed{"runs per second"};
  Series queue{"inputs in the queue"};
  Series crashes{"saved crashes"};
  Series hangs{"saved hangs"};
  /// Each operator's share of the choices, in percent. All have points at the same times.
  std::vector<Series> operators;
  double seconds = 0;
  double runs = 0;
};

}  // namespace beagle
