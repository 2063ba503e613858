#pragma once

#include <filesystem>
#include <string_view>

#include "base/bytes.h"
#include "base/unique_fd.h"

// Every function here throws a UserError that names the file.
namespace beagle {

/// open(2) with O_CLOEXEC. A new file is private to the user, as AFL's are.
[[nodiscard]] UniqueFd open_file(const std::filesystem::path& path, int flags);

[[nodiscard]] Bytes read_file(const std::filesystem::path& path);

/// Writes all of `bytes` to `fd`, which is open on `path`.
void write_all(int fd, ByteView bytes, const std::filesystem::path& path);

enum class Durability { kCached, kSynced };

/// Replaces `path` in one step, so that no reader and no kill ever sees part of it under that name. The
/// bytes are staged in a hidden file in `staging` (by default beside `path`), on the same file system.
void write_file_atomically(const std::filesystem::path& path, ByteView bytes,
                           Durability durability = Durability::kCached,
                           const std::filesystem::path& staging = {});

/// The same for a page or a log that is meant for others, which gets the mode that the umask allows.
void publish_file(const std::filesystem::path& path, ByteView bytes);

/// The folder that holds the running command, links resolved.
[[nodiscard]] std::filesystem::path executable_directory();

/// A new private folder, removed with its contents at the end.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace beagle
