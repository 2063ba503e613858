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
  Archive(OutputFolder& folder, std::function<Status()> status);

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

  [[nodiscard]] OutputFolder& folder() { return folder_; }

 private:
  OutputFolder& folder_;
  std::function<Status()> status_;
  LogFile log_;
};

}  // namespace beagle
