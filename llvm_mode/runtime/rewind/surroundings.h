#pragma once

#include "llvm_mode/runtime/rewind/run.h"

namespace beagle::runtime {

/// The working directory and the file-creation mask.
class Surroundings {
 public:
  /// chdir, or fchdir with a real descriptor.
  [[nodiscard]] long change_folder(const Call& call);
  [[nodiscard]] long set_creation_mask(const Call& call);

  [[nodiscard]] bool undo();

 private:
  /// A descriptor for the snapshot's folder, opened when a run first leaves it.
  bool knows_home_;
  long home_;
  bool moved_;
  bool mask_changed_;
  long mask_;
};

}  // namespace beagle::runtime
