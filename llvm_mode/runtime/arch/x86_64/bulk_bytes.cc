// In a file of their own, since an emulated processor needs other instructions: see qemu_mode/shim/.

#include "llvm_mode/runtime/arch/arch.h"

namespace beagle::runtime {

void copy_bytes(void* to, const void* from, std::size_t size) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

void zero_bytes(void* to, std::size_t size) {
  asm volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
}

}  // namespace beagle::runtime
