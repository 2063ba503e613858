#include "llvm_mode/runtime/rewind/scratch.h"

#include <dirent.h>
#include <fcntl.h>

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// The fuzzer sees to anything deeper.
constexpr int kDeepest = 32;

/// Changes when a file is replaced or renamed.
std::uint64_t key_of(const dirent64& entry) {
  std::uint64_t key = entry.d_ino;
  for (const char* at = entry.d_name; *at != '\0'; ++at)
    key = key * 0x100000001b3 + static_cast<std::uint8_t>(*at);
  return key;
}

}  // namespace

bool ScratchFiles::remember(const char* folder) { return walk(AT_FDCWD, folder, 0, false); }

bool ScratchFiles::undo(const char* folder) {
  met_ = 0;
  return walk(AT_FDCWD, folder, 0, true) && met_ == count_;
}

bool ScratchFiles::is_kept(std::uint64_t key) {
  for (std::uint32_t index = 0; index < count_; ++index) {
    if (keys_[index] != key) continue;
    ++met_;
    return true;
  }
  return false;
}

bool ScratchFiles::walk(long parent, const char* name, int depth, bool removing) {
  const long folder =
      depth < kDeepest ? sys(SYS_openat, parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW) : -1;
  if (failed(folder)) return false;
  const auto visit = [&](const dirent64& entry) {
    if (same_text(entry.d_name, ".") || same_text(entry.d_name, "..")) return true;
    const bool is_folder = entry.d_type == DT_DIR;
    if (is_folder && !walk(folder, entry.d_name, depth + 1, removing)) return false;
    if (removing)
      return is_kept(key_of(entry)) ||
             sys(SYS_unlinkat, folder, entry.d_name, is_folder ? AT_REMOVEDIR : 0) == 0;
    if (count_ == kCapacity) return false;
    keys_[count_++] = key_of(entry);
    return true;
  };
  alignas(dirent64) char entries[1024];
  long size = 0;
  bool done = true;
  while (done && (size = sys(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
    for (long at = 0; done && at < size; at += pointer<dirent64>(entries + at)->d_reclen)
      done = visit(*pointer<dirent64>(entries + at));
  }
  sys(SYS_close, folder);
  return done && size == 0;
}

}  // namespace beagle::runtime
