#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/execution/sanitizers/sanitizers.h"

namespace beagle {

/// Which builds check a campaign's runs. By default none do.
struct CheckingOptions {
  /// --sanitizers: "auto", and the others.
  bool automatic = false;
  Sanitizers named{};
  /// -w, as absolute paths.
  std::vector<std::string> own_builds{};

  /// Those of the builds to be made.
  [[nodiscard]] Sanitizers wanted() const {
    Sanitizers all = named;
    if (automatic)
      all.add({Sanitizer::kAddress, Sanitizer::kUndefined, Sanitizer::kMemory, Sanitizer::kLeak});
    return all;
  }
  /// What files and messages call one of `own_builds`.
  [[nodiscard]] static std::string name_of_own(std::size_t index) { return "w" + std::to_string(index + 1); }
};

struct Workshop {
  /// Where the builds go.
  std::filesystem::path folder;
  /// For the compilers, which need not keep to the campaign's one. Empty for ours.
  std::vector<std::size_t> cores{};
  std::size_t jobs = 1;
};

/// One that afl-cc has made.
struct CheckingBuild {
  Sanitizers sanitizers;
  std::filesystem::path path;
  /// Sentences on the code that it does not check.
  std::string notes{};
};

/// Those of one program.
struct CheckingBuilds {
  /// More may come.
  bool pending = false;
  /// Sentences on why the others cannot be made.
  std::string obstacles{};
  std::vector<CheckingBuild> ready{};

  /// Null if there is none.
  [[nodiscard]] const CheckingBuild* with(Sanitizers needed) const {
    const auto found = std::ranges::find_if(
        ready, [&](const CheckingBuild& build) { return build.sanitizers.cover(needed); });
    return found == ready.end() ? nullptr : &*found;
  }
};

}  // namespace beagle
