#pragma once

namespace beagle::runtime {

/// From now on, every system call but the runtime's own raises SIGSYS instead of reaching the kernel. That
/// covers the calls inside libc and the sanitizers. It cannot be undone. Gives false if the kernel refuses.
bool raise_guard();

}  // namespace beagle::runtime
