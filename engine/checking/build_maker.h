#pragma once

#include <chrono>
#include <functional>
#include <set>
#include <string>

#include "base/coprocess.h"
#include "engine/checking/options.h"

namespace beagle {

/// Has afl-cc make a program's checking builds in the background, or find those that it made before.
class BuildMaker {
 public:
  using Clock = std::chrono::steady_clock;
  using Notice = std::function<void(const std::string&)>;

  /// `notice` hears what is built, what a build leaves unchecked, and why one cannot be made.
  BuildMaker(const std::filesystem::path& program, const CheckingOptions& options, const Workshop& workshop,
             Notice notice);

  /// Takes in the news, waiting at most `patience` for any. Says whether builds() has changed.
  bool listen(std::chrono::milliseconds patience = {});

  [[nodiscard]] const CheckingBuilds& builds() const { return builds_; }
  /// "memory, 3 of 40". Empty once nothing is pending.
  [[nodiscard]] std::string progress() const;
  /// What the build under way still needs at its pace so far; 0 if that is not known.
  [[nodiscard]] Clock::duration time_left() const;

 private:
  void hear(const std::string& line);
  void give_up(const std::string& name, const std::string& reason);

  std::filesystem::path program_;
  Notice notice_;
  Coprocess compiler_;
  CheckingBuilds builds_{.pending = true};
  bool has_answered_ = false;
  /// Of the build under way.
  std::string name_, notes_;
  std::size_t done_ = 0, total_ = 0;
  Clock::time_point started_;
  std::set<std::string> said_;
};

}  // namespace beagle
