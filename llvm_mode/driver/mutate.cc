// LLVMFuzzerMutate(), which a harness's custom mutator calls for plain byte-level changes.

#include "llvm_mode/runtime/harness.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size) {
  return __beagle_mutate(data, size, max_size);
}
