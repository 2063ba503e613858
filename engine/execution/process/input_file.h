#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>

#include "base/bytes.h"
#include "base/scratch_folder.h"
#include "base/unique_fd.h"
#include "engine/execution/executor.h"
#include "engine/execution/process/sandbox.h"
#include "engine/execution/process/working_folder.h"

namespace beagle {

/// Where inputs go by default.
[[nodiscard]] std::filesystem::path memory_backed_folder();

/// The file that a fresh process reads its input from. Unless the user names one, it is in a private folder
/// in memory. Under --sandbox a scratch folder goes with it.
class InputFile {
 public:
  explicit InputFile(const TargetOptions& options);

  /// Repairs whatever the last run did to the file and the scratch folder. Leaves out any head.
  void write(ByteView test);

  /// Nothing without --sandbox.
  [[nodiscard]] const std::optional<Sandbox>& sandbox() const { return sandbox_; }
  [[nodiscard]] std::optional<WorkingFolder>& scratch() { return scratch_; }

  /// Absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// The target's standard input, or -1 if it opens the file by name.
  [[nodiscard]] int stdin_fd() const { return reader_.get(); }
  /// Whether anything has been read from stdin_fd() since write().
  [[nodiscard]] bool stdin_was_read() const;

  /// Call after write(). Gives false if was_read() will not be able to tell.
  bool watch();
  /// Whether anything has read, mapped or replaced the file since a watch() that gave true.
  [[nodiscard]] bool was_read() const;

  /// Whether every user may read the file. That is so under root, for a target that gives up its privileges.
  [[nodiscard]] static bool is_public();
  [[nodiscard]] UniqueFd open_for_writing() const;

 private:
  std::optional<ScratchFolder> folder_;
  std::optional<WorkingFolder> scratch_;
  std::optional<Sandbox> sandbox_;
  std::filesystem::path path_;
  UniqueFd reader_;
  UniqueFd writer_;
  std::optional<struct stat> watched_;
};

}  // namespace beagle
