#include "llvm_mode/runtime/standard_input.h"

#include <stdio_ext.h>
#include <unistd.h>

#include <cstdio>

#include "llvm_mode/runtime/system.h"

// std::cin, basic_ios::clear() and istream::seekg() of libstdc++, and the first two of libc++, whose cin has
// no buffer. They are null in a program without that library.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] extern char gnu_cin[] asm("_ZSt3cin");
[[gnu::weak, gnu::visibility("default")]] void gnu_clear(void* ios, int state) asm(
    "_ZNSt9basic_iosIcSt11char_traitsIcEE5clearESt12_Ios_Iostate");
[[gnu::weak, gnu::visibility("default")]] void* gnu_seek(void* stream, long offset,
                                                         int from) asm("_ZNSi5seekgElSt12_Ios_Seekdir");
[[gnu::weak, gnu::visibility("default")]] extern char llvm_cin[] asm("_ZNSt3__13cinE");
[[gnu::weak, gnu::visibility("default")]] void llvm_clear(void* ios,
                                                          int state) asm("_ZNSt3__18ios_base5clearEj");
}

namespace beagle::runtime {
namespace {

/// Gives false if there is no such stream, or it has not been constructed.
bool clear_state(char* stream, void (*clear)(void*, int)) {
  if (stream == nullptr || clear == nullptr) return false;
  const long* const virtual_table = *pointer<const long*>(stream);
  if (virtual_table == nullptr) return false;
  constexpr int kVirtualBaseOffset = -3;  // In the Itanium ABI.
  clear(stream + virtual_table[kVirtualBaseOffset], 0);
  return true;
}

}  // namespace

void restart_standard_input() {
  // A seek alone could land inside the buffer, and serve the last input again.
  __fpurge(stdin);
  std::fflush(stdin);  // Makes stdio ask the kernel for its position.
  std::clearerr(stdin);
  sys(SYS_lseek, STDIN_FILENO, 0, SEEK_SET);
  clear_state(llvm_cin, llvm_clear);
  if (!clear_state(gnu_cin, gnu_clear) || gnu_seek == nullptr) return;
  // After sync_with_stdio(false) the stream has a buffer of its own, which only a seek empties. Otherwise
  // this is stdio's seek.
  gnu_seek(gnu_cin, 0, SEEK_SET);
}

}  // namespace beagle::runtime
