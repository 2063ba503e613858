#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace beagle {

/// Closes every descriptor from `first` to `last`, in a forked child.
inline void close_between(int first, int last) {
  if (first > last || ::syscall(SYS_close_range, first, last, 0) == 0) return;
  for (int fd = first; fd <= std::min(last, ::getdtablesize()); ++fd) ::close(fd);  // Before Linux 5.9.
}

}  // namespace beagle
