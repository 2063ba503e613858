// A harness that leaks when its first two bytes pick one slot, which takes no branch of its own.
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  void* volatile slots[8] = {0};
  for (size_t at = 0; at < 2 && size >= 2; ++at) slots[data[at] % 8] = malloc(16);
  for (int slot = 0; slot < 8; ++slot) free(slots[slot]);
  return 0;
}
