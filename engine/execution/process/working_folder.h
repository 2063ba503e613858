#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "base/scratch_folder.h"

namespace beagle {

/// Where a sandboxed target works. What its runs leave there is removed; what its start-up made stays for as
/// long as the process that made it is in use. Failures are UserErrors.
class WorkingFolder {
 public:
  /// While one lives, the folder lacks what a looper's start-up has made, so that a fresh process can make it
  /// again.
  class Vacancy {
   public:
    explicit Vacancy(WorkingFolder& folder);
    Vacancy(const Vacancy&) = delete;
    Vacancy& operator=(const Vacancy&) = delete;
    ~Vacancy();

   private:
    WorkingFolder& folder_;
    bool moved_ = false;
  };

  explicit WorkingFolder(const std::filesystem::path& parent);

  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }

  /// What it holds now is spared until forget_start_up().
  void keep_start_up();
  void forget_start_up() { kept_.clear(); }
  void clean() const { folder_.empty(kept_); }

 private:
  ScratchFolder folder_;
  std::optional<ScratchFolder> aside_;
  std::set<std::filesystem::path> kept_;
};

}  // namespace beagle
