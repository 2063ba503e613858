#pragma once

#include <cstdint>

#include "llvm_mode/runtime/system.h"
#include "qemu_mode/requests.h"

namespace beagle::qemu {

inline std::uint64_t ask(Request request, std::uint64_t first = 0, std::uint64_t second = 0) {
  std::uint64_t answer = 0;
  runtime::sys(kRequestCall, request, &answer, first, second);
  return answer;
}

}  // namespace beagle::qemu
