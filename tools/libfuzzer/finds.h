#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "engine/corpus/entry.h"
#include "tools/libfuzzer/actions.h"

namespace beagle::libfuzzer {

/// Of the largest process. The harness's count only once they have ended.
[[nodiscard]] long peak_megabytes();

/// Keeps the first folder in step with a campaign's queue, and prints libFuzzer's lines of progress.
class Finds {
 public:
  /// `request` must outlive it.
  Finds(const Request& request, std::size_t max_length) : request_{request}, max_length_{max_length} {}

  /// For an entry that is new or has been shortened. Gives whether it is a find that should be saved.
  [[nodiscard]] bool note(const Entry& entry, const RunResult& result);
  void save(SeedId id, ByteView bytes);

  /// As in "#12 NEW cov: 3 ...".
  void print(std::string_view event, const std::string& more = {}) const;
  void print_final_statistics(std::chrono::milliseconds slowest_run) const;
  [[nodiscard]] std::uint64_t seconds() const;

  /// Whoever learns of runs or faults counts them here.
  Tally tally{};

 private:
  struct Known {
    std::size_t size = 0;
    /// Only a file that this process has made.
    std::filesystem::path file{};
  };

  [[nodiscard]] std::uint64_t runs_per_second() const;

  const Request& request_;
  const std::size_t max_length_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  SeenCoverage seen_;
  PerEntry<Known> entries_;
  std::size_t bytes_ = 0, longest_ = 0, added_ = 0;
};

}  // namespace beagle::libfuzzer
