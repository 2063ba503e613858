#include "llvm_mode/runtime/rewind/unseen_output.h"

#include "base/wire/output.h"
#include "llvm_mode/runtime/system.h"

extern "C" {
/// The streams themselves, since a program may point `stdout` at another.
[[gnu::weak, gnu::visibility("default")]] extern char glibcs_stdout[] asm("_IO_2_1_stdout_");
[[gnu::weak, gnu::visibility("default")]] extern char glibcs_stderr[] asm("_IO_2_1_stderr_");
/// Takes the place of the program's own, which are common symbols.
std::uintptr_t __beagle_unseen_streams[2] = {};
}

void __beagle_read_text(const char* text, std::uint64_t limit, std::uint64_t may_be_null) {
  if (text == nullptr && may_be_null != 0) return;
  for (const volatile char* next = text; limit > 0 && *next != '\0'; ++next) --limit;
}

namespace beagle::runtime {

void name_unseen_streams(Descriptors& descriptors, bool wanted) {
  const char* const streams[] = {glibcs_stdout, glibcs_stderr};
  for (int index = 0; index < 2; ++index) {
    const OpenFile* const file = wanted && streams[index] != nullptr ? descriptors.find(index + 1) : nullptr;
    const bool unseen = file != nullptr && file->kind == OpenFile::Kind::kNullDevice;
    const std::uintptr_t stream = unseen ? address_of(streams[index]) ^ wire::kUnseenMark : 0;
    // A write would give the run a page to restore.
    if (__beagle_unseen_streams[index] != stream) __beagle_unseen_streams[index] = stream;
  }
}

}  // namespace beagle::runtime
