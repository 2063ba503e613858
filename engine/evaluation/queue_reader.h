#pragma once

#include <filesystem>
#include <map>

#include "engine/mutation/custom_mutators.h"

namespace beagle {

/// A queue holds inputs from before post-processing. This gives what the target got, by the libraries that
/// the instance's fuzzer_setup names, or else by those of our own environment.
class QueueReader {
 public:
  /// The test in `file`, which need not be a queue's. Throws a UserError if it has over `limit` bytes, or a
  /// library fails.
  [[nodiscard]] Bytes read(const std::filesystem::path& file, std::size_t limit);

 private:
  [[nodiscard]] ByteView as_run(const std::filesystem::path& file, ByteView contents);

  std::map<std::filesystem::path, CustomMutators> libraries_;
};

}  // namespace beagle
