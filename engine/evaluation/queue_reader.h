#pragma once

#include <filesystem>
#include <map>

#include "engine/mutation/custom_mutators.h"

namespace beagle {

/// A queue holds inputs from before post-processing. This gives what the target got, by the libraries that
/// the instance's fuzzer_setup names, or else by those of our own environment.
class QueueReader {
 public:
  /// Any other file's `contents` stay as they are. Valid until the next call. Throws a UserError if a library
  /// fails.
  [[nodiscard]] ByteView as_run(const std::filesystem::path& file, ByteView contents);

 private:
  std::map<std::filesystem::path, CustomMutators> libraries_;
};

}  // namespace beagle
