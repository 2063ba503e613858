#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "engine/bugs/invocation.h"

namespace beagle {

/// The checking builds of the programs that triage runs.
class KnownBuilds {
 public:
  /// Without these it makes none, and knows only what it is told.
  struct Means {
    /// The builds of `program` go there, and those of any other below it.
    Workshop workshop;
    std::filesystem::path program;
    std::function<void(const std::string&)> notice;
    std::function<bool()> keep_going;
  };

  void make_with(Means means) { means_ = std::move(means); }
  void set(const std::filesystem::path& program, CheckingBuilds builds) {
    programs_[program].builds = std::move(builds);
  }

  /// Those of the invocation's program. Waits for the one that it needs, if that can be made.
  [[nodiscard]] const CheckingBuilds& of(const Invocation& invocation);

 private:
  struct Known {
    CheckingBuilds builds;
    Sanitizers asked_for;
  };

  std::optional<Means> means_;
  std::map<std::filesystem::path, Known> programs_;
};

}  // namespace beagle
