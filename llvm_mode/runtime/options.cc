#include "llvm_mode/runtime/options.h"

#include <unistd.h>

#include <cstdlib>

#include "base/wire/options.h"
#include "llvm_mode/runtime/sanitizers.h"
#include "llvm_mode/runtime/system.h"

extern "C" [[gnu::weak, gnu::visibility("default")]] int programs_main(int, char**, char**) asm("main");

namespace beagle::runtime {

void run_main_with_options(Input head, int count, char** arguments) {
  // A copy, since programs write to their arguments.
  char text[wire::kMaxHeadSize];
  copy_bytes(text, head.data, head.size);
  std::size_t words = static_cast<std::size_t>(count) + 1;
  for (std::uint32_t at = wire::kEmptyHeadSize; at < head.size; ++at) words += text[at] == '\0' ? 1 : 0;

  auto** const list = static_cast<char**>(__builtin_alloca(words * sizeof(char*)));
  char** next = list;
  *next++ = arguments[0];
  for (char* word = text + wire::kEmptyHeadSize; word < text + head.size; word += text_length(word) + 1)
    *next++ = word;
  copy_bytes(next, arguments + 1, static_cast<std::size_t>(count) * sizeof(char*));

  mark_valid(text, sizeof text);
  mark_valid(list, words * sizeof(char*));
  mark_arguments_valid(3);
  std::exit(programs_main(static_cast<int>(words - 1), list, __environ));
}

}  // namespace beagle::runtime
