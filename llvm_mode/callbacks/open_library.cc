// The linker sends the file's calls of dlopen() here. LD_BIND_NOW, which the fuzzer sets for speed, overrides
// RTLD_LAZY, and a program may take a library that then fails to open for one that is not installed.

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "base/wire/module.h"

extern "C" {

[[gnu::weak, gnu::visibility("default")]] decltype(__beagle_need_lazy_binding) __beagle_need_lazy_binding;
[[gnu::visibility("default")]] void* __real_dlopen(const char* path, int flags);

[[gnu::weak]] void* __wrap_dlopen(const char* path, int flags) {
  void* const library = __real_dlopen(path, flags);
  if (library != nullptr || (flags & RTLD_NOW) != 0 || &__beagle_need_lazy_binding == nullptr ||
      std::getenv("LD_BIND_NOW") == nullptr) {
    return library;
  }
  const char* const error = ::dlerror();
  if (error != nullptr && std::strstr(error, "symbol") != nullptr) __beagle_need_lazy_binding();
  return __real_dlopen(path, flags);  // Again, since reading the error has used it up.
}
}
