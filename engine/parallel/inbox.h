#pragma once

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace beagle {

/// What changes when a file or folder does. Stamps are only compared with each other, never with a clock.
struct Stamp {
  std::int64_t size = -1;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;

  [[nodiscard]] static Stamp of(const struct stat& status) {
    return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  }
  bool operator==(const Stamp&) const = default;
};

/// A file that another fuzzer has saved.
struct Offer {
  std::string name;
  std::uint32_t id = 0;
  /// Where its line starts, if a journal told of it.
  std::uint64_t offset = 0;
  /// It got its name only once it was whole. Any other file may still be growing.
  bool whole = false;
  /// It replaces the file that was offered under this id before.
  bool trimmed = false;
  /// As in the journal.
  std::optional<std::uint32_t> confirmed_path{};
};

/// The files of one folder that are known and not yet read. Whatever is wrong with them is no error.
class Inbox {
 public:
  using Clock = std::chrono::steady_clock;

  /// How long a file that is written in place must stay the same.
  static constexpr std::chrono::seconds kSettlingTime{1};

  explicit Inbox(std::filesystem::path folder) : folder_{std::move(folder)} {}

  void add(Offer offer) { untried_.push_back({std::move(offer)}); }
  void clear();

  [[nodiscard]] bool empty() const { return untried_.empty() && waiting_.empty(); }
  [[nodiscard]] bool ready(Clock::time_point now) const;
  /// Tries one file, and gives it if `bytes` now holds all of it. Otherwise it waits for another try, or is
  /// dropped as no input. Needs ready().
  std::optional<Offer> take(Bytes& bytes);

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const auto* items : {&untried_, &waiting_}) {
      for (const Item& item : *items) visit(item.offer);
    }
  }

 private:
  struct Item {
    Offer offer;
    Stamp stamp{};
    /// Tries that found it missing, empty or open for writing, and no different from the try before.
    int idle_tries = 0;
    Clock::time_point due{};
  };
  enum class Reading { kDone, kLater, kNever };

  Reading read(Item& item, Bytes& bytes) const;

  std::filesystem::path folder_;
  std::deque<Item> untried_;
  /// By the time that they are due.
  std::deque<Item> waiting_;
};

}  // namespace beagle
