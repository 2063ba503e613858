// A custom mutator and a post-processor that each know one of planted.c's words.

#include <stddef.h>

void* afl_custom_init(void* fuzzer, unsigned seed) {
  (void)fuzzer, (void)seed;
  static unsigned char word[] = "NIL from the mutator";
  return word;
}

size_t afl_custom_fuzz(void* word, unsigned char* input, size_t size, unsigned char** output,
                       unsigned char* other, size_t other_size, size_t most) {
  (void)input, (void)size, (void)other, (void)other_size, (void)most;
  *output = word;
  return sizeof "NIL from the mutator" - 1;
}

void afl_custom_deinit(void* word) { (void)word; }

// Leaves the seed alone, and turns whatever starts otherwise into a crash.
const unsigned char* afl_postprocess(const unsigned char* input, unsigned* size) {
  if (*size > 0 && input[0] == 'x') return input;
  *size = 3;
  return (const unsigned char*)"BUG";
}
