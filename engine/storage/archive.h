#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "engine/status.h"
#include "engine/storage/output_folder.h"

namespace beagle {

/// Saves new inputs, and notes in finds.csv when each was found.
class Archive {
 public:
  /// Unless it `stores_queue`, entries only get their names.
  Archive(OutputFolder& folder, std::function<Status()> status, bool stores_queue = true);

  struct Item {
    Shelf shelf;
    std::uint32_t id;
    /// The file's name after the id.
    std::string fields;
    ByteView bytes;
    std::string_view operation;
    /// The number of the run that found it; 0 for a seed.
    std::uint64_t run;
    /// For the journal: see Origin.
    std::optional<std::uint32_t> confirmed_path{};
  };

  std::filesystem::path add(const Item& item);
  void replace_entry(const std::string& name, ByteView bytes) {
    if (stores_queue_) folder_.save(Shelf::kQueue, name, bytes);
  }

  [[nodiscard]] OutputFolder& folder() { return folder_; }

 private:
  OutputFolder& folder_;
  std::function<Status()> status_;
  const bool stores_queue_;
  LogFile log_;
};

}  // namespace beagle
