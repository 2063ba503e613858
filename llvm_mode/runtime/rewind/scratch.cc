#include "llvm_mode/runtime/rewind/scratch.h"

#include <dirent.h>
#include <fcntl.h>

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// The fuzzer sees to anything deeper.
constexpr int kDeepest = 32;

bool empty_below(long parent, const char* name, int depth) {
  const long folder =
      depth < kDeepest ? sys(SYS_openat, parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW) : -1;
  if (failed(folder)) return false;
  alignas(dirent64) char entries[1024];
  long size = 0;
  bool removed = true;
  while (removed && (size = sys(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
    for (long at = 0; removed && at < size; at += pointer<dirent64>(entries + at)->d_reclen) {
      const char* const entry = pointer<dirent64>(entries + at)->d_name;
      removed =
          same_text(entry, ".") || same_text(entry, "..") || sys(SYS_unlinkat, folder, entry, 0) == 0 ||
          (empty_below(folder, entry, depth + 1) && sys(SYS_unlinkat, folder, entry, AT_REMOVEDIR) == 0);
    }
  }
  sys(SYS_close, folder);
  return removed && size == 0;
}

}  // namespace

bool empty_folder(const char* path) { return empty_below(AT_FDCWD, path, 0); }

}  // namespace beagle::runtime
