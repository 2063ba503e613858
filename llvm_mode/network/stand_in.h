#pragma once

#include <dlfcn.h>

#include <cerrno>

#include "llvm_mode/runtime/system.h"

/// Begins the definition of own_NAME(), which takes the program's calls of libc's NAME().
#define BEAGLE_STAND_IN(Result, name, ...)                                  \
  [[gnu::visibility("default")]] Result own_##name(__VA_ARGS__) asm(#name); \
  Result own_##name(__VA_ARGS__)

namespace beagle::network {

using runtime::copy_bytes;
using runtime::failed;
using runtime::smaller;
using runtime::sys;

/// Turns the kernel's way of failing, which all code here uses, into libc's.
inline long for_libc(long result) {
  if (!failed(result)) return result;
  errno = static_cast<int>(-result);
  return -1;
}

inline int int_for_libc(long result) { return static_cast<int>(for_libc(result)); }

/// Calls the function that a stand-in hides.
template <typename Result, typename... Arguments>
Result call_libc(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace beagle::network
