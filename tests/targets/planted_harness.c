// planted.c's first bug, as a libFuzzer harness.

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

static volatile int progress;

int LLVMFuzzerTestOneInput(const uint8_t* input, size_t size) {
  if (size < 3 || input[0] != 'B') return 0;
  ++progress;
  if (input[1] != 'U') return 0;
  ++progress;
  if (input[2] == 'G') abort();
  return 0;
}
