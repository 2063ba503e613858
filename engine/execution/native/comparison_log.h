#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "base/wire/comparisons.h"
#include "engine/execution/comparison.h"

namespace beagle {

/// A checked copy of what a target has logged.
class ComparisonLog {
 public:
  /// Leaves out damaged entries. The result is valid until the next call.
  [[nodiscard]] std::span<const Comparison> read(const wire::ComparisonLog& shared);

 private:
  std::vector<wire::LoggedComparison> entries_;
  std::vector<Comparison> comparisons_;
};

/// As Executor::program_tokens(), for the code in these files.
[[nodiscard]] std::vector<Bytes> read_tokens(std::span<const std::filesystem::path> files, TokenUse use);

}  // namespace beagle
