#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/files.h"
#include "tests/support/commands.h"

namespace beagle::test {

/// A user's folder, with a space in its name, in which shell lines run with this build's commands.
class Workspace {
 public:
  /// Links `target`, from tests/targets and built with afl-cc, as ./target, and puts `seed` in seeds/.
  Workspace(const std::string& target, const std::string& seed);

  [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const {
    return folder_ / name;
  }

  /// In `script`, $SOURCE is the source tree, and "await COMMAND" repeats a command until it succeeds.
  [[nodiscard]] Finished shell(const std::string& script) const;

  /// The contents of a folder's "id:" files, by name.
  [[nodiscard]] std::map<std::string, std::string> saved(const std::filesystem::path& folder) const;

  /// A value from out/fuzzer_stats. Throws if the key is missing.
  [[nodiscard]] std::string statistic(const std::string& key) const;

 private:
  TemporaryDirectory parent_;
  std::filesystem::path folder_ = parent_.path() / "my work";
};

}  // namespace beagle::test
