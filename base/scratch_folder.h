#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>

#include "base/unique_fd.h"

namespace beagle {

/// A new private folder that is removed at the end even if this process is killed. A janitor process, started
/// before the folder exists, sees to that. Under root, others may pass through it, so that a target can
/// give up its privileges; they can neither list nor change it.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  /// Makes the folder again if it is gone, and gives it its permissions back. Failure shows in using it.
  void repair() const;

  /// Under root, lets the others write in it too, though not list it.
  void share() const;
  /// Removes all that it holds but `spared`. Throws a UserError if it cannot.
  void empty(const std::set<std::filesystem::path>& spared) const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  void dismiss_janitor() const;

  std::filesystem::path path_;
  UniqueFd lifeline_;
  pid_t janitor_ = 0;
};

}  // namespace beagle
