#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "engine/observer.h"

namespace beagle {

struct SeedFile {
  std::filesystem::path path;
  Bytes bytes;
};

/// Tells the user of the files that are left out, and why, without burying the screen in them.
class SkippedSeeds {
 public:
  explicit SkippedSeeds(CampaignObserver& observer) : observer_{observer} {}

  /// `reason` completes a sentence about the file, as in "is empty".
  void add(const std::filesystem::path& path, const std::string& reason);
  /// Nothing was left out but empty files.
  [[nodiscard]] bool only_empty() const { return only_empty_; }
  /// Counts those that were not named.
  void summarise() const;

  /// The error for a campaign that has no seed left.
  [[nodiscard]] UserError nothing_usable(const std::filesystem::path& source,
                                         const std::string& remedy) const;

 private:
  CampaignObserver& observer_;
  std::size_t count_ = 0;
  std::string first_;
  bool only_empty_ = true;
};

/// Reads one seed, or says why it cannot be one and gives false.
bool read_seed(const std::filesystem::path& path, Bytes& bytes, SkippedSeeds& skipped);

/// The seeds that an instance of the campaign in `folder` started from. Empty if there is no campaign.
[[nodiscard]] std::vector<SeedFile> seeds_of_campaign(const std::filesystem::path& folder,
                                                      SkippedSeeds& skipped);

/// Reads -i: one file, a folder with its subfolders (links followed, `output` left out), or the queues of
/// another campaign's folder. The order is that of the names. Throws a UserError if `source` cannot be read.
[[nodiscard]] std::vector<SeedFile> read_seeds(const std::filesystem::path& source,
                                               const std::filesystem::path& output, SkippedSeeds& skipped);

}  // namespace beagle
