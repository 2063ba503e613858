// A harness with its own main(), mutator and cross-over. Its inputs are scrambled, and it traps on any that
// it has not made itself. It aborts on the plain text in the variable GOAL, which only the cross-over can
// make if that is "joined".
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*test)(const uint8_t*, size_t));

enum { kLongest = 32 };

static void scramble(uint8_t* to, const uint8_t* from, size_t size) {
  for (size_t at = 0; at < size; ++at) to[at] = (uint8_t)(from[at] ^ (at * 37 + 11));
}

static uint8_t sum_of(const uint8_t* data, size_t size) {
  uint8_t sum = 1;
  for (size_t at = 0; at < size; ++at) sum += data[at];
  return sum;
}

static size_t pack(uint8_t* data, const uint8_t* plain, size_t size) {
  scramble(data, plain, size);
  data[size] = sum_of(data, size);
  return size + 1;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  uint8_t plain[kLongest];
  (void)max_size, (void)seed;
  size = size > kLongest ? kLongest : size - 1;
  scramble(plain, data, size);
  return pack(data, plain, LLVMFuzzerMutate(plain, size, kLongest));
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second,
                                 size_t second_size, uint8_t* result, size_t max_size, unsigned seed) {
  uint8_t plain[kLongest + 1] = {0};
  (void)max_size, (void)seed;
  plain[0] = first_size > 0 ? first[0] : 0;
  plain[1] = second_size > 0 ? second[0] : 0;
  return pack(result, plain, kLongest + 1);
}

static int test(const uint8_t* data, size_t size) {
  uint8_t plain[kLongest + 1];
  const char* const goal = getenv("GOAL");
  if (size < 2 || size > kLongest + 2) return 0;
  if (data[size - 1] != sum_of(data, size - 1)) {
    if (getenv("STRICT") != NULL) __builtin_trap();
    return 0;
  }
  scramble(plain, data, --size);
  if (size > kLongest) {
    if (goal[0] == 'j') abort();
  } else if (goal[0] != 'j' && size >= 8 && memcmp(plain, goal, 8) == 0) {
    abort();
  }
  return 0;
}

int main(int argc, char** argv) { return LLVMFuzzerRunDriver(&argc, &argv, test); }
