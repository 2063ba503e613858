// Apart from system.cc, since an emulated processor needs other instructions: see qemu_mode/shim/.

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {

void copy_bytes(void* to, const void* from, std::size_t size) {
#if defined(__x86_64__)
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#else
  for (std::size_t at = 0; at < size; ++at) static_cast<char*>(to)[at] = static_cast<const char*>(from)[at];
#endif
}

void zero_bytes(void* to, std::size_t size) {
#if defined(__x86_64__)
  asm volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
#else
  for (std::size_t at = 0; at < size; ++at) static_cast<char*>(to)[at] = 0;
#endif
}

}  // namespace beagle::runtime
