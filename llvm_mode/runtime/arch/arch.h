#pragma once

// What the runtime needs of a processor. rules.mk takes the definitions from x86_64/ or else from portable/.

#include <cstddef>

// rewind/ patches and enters machine code throughout, and is built for x86-64 alone.
#if defined(__x86_64__)
#define BEAGLE_CAN_REWIND 1
#endif

/// Returns a negated errno on failure.
extern "C" long beagle_system_call(long, long, long, long, long, long, long number);

namespace beagle::runtime {

/// Unlike libc's, these wake no sanitizer.
void copy_bytes(void* to, const void* from, std::size_t size);
void zero_bytes(void* to, std::size_t size);

}  // namespace beagle::runtime
