// A libFuzzer harness that acts on its first byte. 'A', then 'B', then 'C' in one process is a crash.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int initialised;
static volatile int stage;

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  initialised = *argc > 0 && (*argv)[0] != NULL;
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!initialised) abort();
  if (size == 0) return 0;
  if (data[0] == 'A' + stage && ++stage == 3) abort();
  switch (data[0]) {
    case '!':
      abort();
    case 'e':
      exit(0);
    case 'h':
      for (;;) stage = 0;
    case 'o':
      return ((const volatile uint8_t*)data)[size] == 0 ? 0 : 1;
    case 'p':
      printf("%.*s\n", (int)size, (const char*)data);
      return 0;
    case 'r':
      return -1;
    default:
      return 0;
  }
}

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  (void)seed;
  if (size > 0 && data[0] == '!') abort();
  if (size > 0 && data[0] == 'e') exit(7);
  while (size > 0 && data[0] == 'h') stage = 0;
  size = LLVMFuzzerMutate(data, size, max_size - 1);
  data[size] = '$';
  return size + 1;
}
