#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/storage/folder_reader.h"

namespace beagle {

/// One fuzzer_stats, in AFL's spelling or AFL++'s. All its text is safe to print.
class Instance : public FuzzerStats {
 public:
  explicit Instance(const std::filesystem::path& folder);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Empty if the fuzzer does not tell.
  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] std::uint64_t seconds() const;
  [[nodiscard]] std::uint64_t crashes() const { return number("saved_crashes", "unique_crashes"); }
  [[nodiscard]] std::uint64_t hangs() const { return number("saved_hangs", "unique_hangs"); }

  /// When the file was written, by the file server's clock.
  [[nodiscard]] std::filesystem::file_time_type written() const { return written_; }
  /// It may be on another host, so only its writing can tell whether it is alive.
  [[nodiscard]] bool out_of_sight() const;

  // `now` is the file server's time.
  [[nodiscard]] bool alive(std::filesystem::file_time_type now) const;
  /// The seconds since a time that the instance took from its own clock.
  [[nodiscard]] std::uint64_t seconds_since(std::uint64_t time, std::filesystem::file_time_type now) const;

 private:
  std::filesystem::path folder_;
  std::string host_;
  std::filesystem::file_time_type written_;
};

/// The campaign in `folder`, if any, and the instances inside it, by name.
[[nodiscard]] std::vector<Instance> instances_in(const std::filesystem::path& folder);

/// The present time on the clock that dates the files in `folder`. If nothing can be written there, this
/// watches the instances for a few seconds, and falls back on our own clock if none writes either.
[[nodiscard]] std::filesystem::file_time_type file_server_time(const std::filesystem::path& folder,
                                                               const std::vector<Instance>& instances);

}  // namespace beagle
