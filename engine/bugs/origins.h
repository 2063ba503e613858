#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/bugs/invocation.h"

namespace beagle {

/// Knows the invocation that saved each finding, over all starts of all instances. The record is private to
/// the folder, in .state/invocations.
class Origins {
 public:
  /// Notes that from now on `invocation` saves the findings of `instances`, whose list is in `home`. Of the
  /// inherited variables it keeps those that steer the runtime or that the program's file names.
  static void record(const std::filesystem::path& home, std::span<const std::filesystem::path> instances,
                     const Invocation& invocation);

  /// Once every finding has its verdict: drops the variables that neither steer the runtime nor are `needed`.
  static void forget_variables(const std::filesystem::path& home, const std::set<std::string>& needed);

  /// For a file in an instance's crashes/, queue/ and so on. Null if the instance does not say.
  [[nodiscard]] std::shared_ptr<const Invocation> of_file(const std::filesystem::path& file);
  /// That of the instance's last start.
  [[nodiscard]] std::shared_ptr<const Invocation> latest(const std::filesystem::path& instance);

 private:
  struct Starts {
    std::shared_ptr<const Invocation> latest;
    std::map<std::string, std::shared_ptr<const Invocation>> earlier_files;
  };

  const Starts& starts_of(const std::filesystem::path& instance);

  std::map<std::filesystem::path, Starts> instances_;
};

}  // namespace beagle
