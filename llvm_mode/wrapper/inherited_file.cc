#include "llvm_mode/wrapper/inherited_file.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/files.h"

namespace beagle::wrapper {

std::string inherited_file(std::string_view text) {
  const int file = check(::memfd_create("afl-cc", 0), "make a file for the compiler");
  std::string path = "/proc/self/fd/" + std::to_string(file);
  write_all(file, as_bytes(text), path);
  return path;
}

}  // namespace beagle::wrapper
