#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/unique_fd.h"
#include "engine/storage/folder_reader.h"

namespace beagle {

/// As a folder's owner file names this host. Empty if it cannot be learnt.
[[nodiscard]] std::string host_name();

/// A table that only grows, by whole lines.
class LogFile {
 public:
  /// Writes `header` if the file is new. Drops a last line that a full disk cut short.
  LogFile(std::filesystem::path path, std::string_view header);

  void append(std::string_view lines);

 private:
  std::filesystem::path path_;
  UniqueFd fd_;
};

/// Holds a campaign's folder, against other fuzzers too. Nothing here deletes a result, and no file has its
/// real name until it is whole. Every failure is a UserError that names the path.
class OutputFolder {
 public:
  /// Makes the folder if it is missing, and locks it. Changes nothing inside it. While another fuzzer holds
  /// it, calls `wait`, which may take its time, until that says to give up.
  explicit OutputFolder(std::filesystem::path root, const std::function<bool()>& wait = {});

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::filesystem::path path(Shelf shelf) const { return root_ / shelf; }
  [[nodiscard]] std::filesystem::path state_path() const { return private_ / "campaign"; }

  /// Moves a campaign's files and the folders of its `workers`, and nothing else, into a new folder under
  /// previous/. Gives that folder, or nothing if there were none.
  std::optional<std::filesystem::path> move_campaign_aside(
      std::span<const std::filesystem::path> workers = {});
  /// Makes the campaign that of an instance inside this folder. Bugs and reports stay.
  void move_campaign_into(const std::filesystem::path& instance);

  /// Records who holds the folder, in a file whose lock other hosts see too.
  void claim();
  /// claim()s, makes the subfolders and clears away what a killed campaign left half written. Comes before
  /// any save.
  void prepare();
  /// Brings the queue's journal up to date, and keeps it so from now on.
  void keep_journal();

  /// In the order of their names.
  [[nodiscard]] std::vector<std::filesystem::path> list(Shelf shelf) const;

  /// Makes or replaces a file. Findings are on the disk when this returns.
  std::filesystem::path save(Shelf shelf, const std::string& name, ByteView bytes,
                             std::optional<std::uint32_t> confirmed_path = {});
  /// Saves inputs as sequences/`name`/000000 and so on, all at once.
  void save_sequence(const std::string& name, std::span<const Bytes> inputs);
  /// Makes or replaces a file that can be rebuilt, such as fuzzer_stats. `path` starts with root().
  void save_report(const std::filesystem::path& path, ByteView bytes);

 private:
  [[nodiscard]] bool try_lock();
  [[nodiscard]] bool lock_owner_file(int flags);
  [[nodiscard]] UserError in_use() const;
  void announce() const;

  std::filesystem::path root_;
  std::filesystem::path private_;
  UniqueFd lock_;
  UniqueFd owner_;
  std::optional<LogFile> journal_;
};

}  // namespace beagle
