#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "llvm_mode/checking/record.h"

namespace beagle::checking {

/// Finds the files that records name, and tells whether they are as they were.
class Locator {
 public:
  /// The folders that prefix maps hid are looked for around `program`, and around the current folder.
  explicit Locator(const std::filesystem::path& program);

  /// `unit` with real folders in place of its marks. It gains the prefix maps that its debug information had.
  [[nodiscard]] Record place_unit(Record unit);
  [[nodiscard]] Record place_link(Record link);

  /// Says which file of a placed unit is gone or has changed. Empty if none is.
  [[nodiscard]] std::string change_in(const Record& unit);

  /// From now on, files are read anew.
  void forget_files() { hashes_.clear(); }

 private:
  /// `evidence` is the files that must be found. One without a hash need only exist.
  std::vector<std::string> find_roots(const Record& record, const std::vector<RecordedFile>& evidence);
  /// Empty for a file that is gone.
  const std::string& hash_of(const std::string& path);

  std::vector<std::string> candidates_;
  std::map<std::string, std::string> hashes_;
};

}  // namespace beagle::checking
