#include "llvm_mode/runtime/arch/arch.h"

namespace beagle::runtime {

void copy_bytes(void* to, const void* from, std::size_t size) {
  for (std::size_t at = 0; at < size; ++at) static_cast<char*>(to)[at] = static_cast<const char*>(from)[at];
}

void zero_bytes(void* to, std::size_t size) {
  for (std::size_t at = 0; at < size; ++at) static_cast<char*>(to)[at] = 0;
}

}  // namespace beagle::runtime
