#include "llvm_mode/runtime/rewind/surroundings.h"

#include <fcntl.h>

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {

long Surroundings::change_folder(const Call& call) {
  if (in_prefix()) return call.make();
  if (!knows_home_) {
    home_ = sys(SYS_open, ".", O_PATH | O_DIRECTORY);
    if (failed(home_)) give_up();
    knows_home_ = true;
  }
  moved_ = true;
  return call.make();
}

long Surroundings::set_creation_mask(const Call& call) {
  const long before = call.make();
  if (!in_prefix() && !mask_changed_) {
    mask_changed_ = true;
    mask_ = before;
  }
  return before;
}

bool Surroundings::undo() {
  const bool undone = !moved_ || sys(SYS_fchdir, home_) == 0;
  if (mask_changed_) sys(SYS_umask, mask_);
  moved_ = mask_changed_ = false;
  return undone;
}

}  // namespace beagle::runtime
