#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>

#include "engine/storage/file_names.h"
#include "engine/storage/output_folder.h"

namespace beagle {

/// Timeouts that wait for a longer run, which tells a hang or a slow crash from a slow input. Each is a file
/// in timeouts/ until then, so that no end of the campaign loses one.
class TimeoutQueue {
 public:
  struct Timeout {
    std::filesystem::path path;
    Origin origin;
    std::uint64_t run = 0;
  };

  explicit TimeoutQueue(OutputFolder& folder) : folder_{folder} {}

  /// Takes over those that an earlier start left.
  void resume();
  /// One that is `urgent` goes before those that are not.
  void push(ByteView bytes, const Origin& origin, std::uint64_t run, bool urgent);
  [[nodiscard]] std::size_t size() const { return waiting_.size(); }
  [[nodiscard]] std::size_t not_urgent() const { return waiting_.size() - urgent_; }
  /// Both need size() > 0.
  [[nodiscard]] const Timeout& front() const { return waiting_.front(); }
  void pop();

 private:
  OutputFolder& folder_;
  std::deque<Timeout> waiting_;
  /// So many at the front.
  std::size_t urgent_ = 0;
  std::uint32_t next_id_ = 0;
};

}  // namespace beagle
