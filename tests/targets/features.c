// Two puzzles that give no new edge on the way to their crash. With -DHARNESS it is a libFuzzer harness.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef COUNTERS
__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t counters[16];

// The same edges for every input, and a counter for the length of the right prefix.
static void puzzle(const uint8_t* data) {
  unsigned right = 0;
  unsigned so_far = 1;
  for (int i = 0; i < 4; ++i) right += so_far &= (unsigned)((data[i] ^ "WOOF"[i]) - 1) >> 31;
  counters[right] = 1;
  if (right == 4) abort();
}
#else
static volatile int sink;

__attribute__((noinline)) static void leaf(void) { sink = sink + 1; }

__attribute__((noinline)) static void descend(unsigned levels) {
  volatile unsigned char frame[64];
  frame[0] = 0;
  levels > 0 ? descend(levels - 1) : leaf();
  sink = frame[0];
}

// Every count is past the last bucket from the start, so only the depth tells how much is right.
static void puzzle(const uint8_t* data) {
  unsigned right = 0;
  unsigned so_far = 1;
  for (int i = 0; i < 4; ++i) right += so_far &= (unsigned)((data[i] ^ "WOOF"[i]) - 1) >> 31;
  descend(200U << right);
  if (right == 4) abort();
}
#endif

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size >= 4) puzzle(data);
  return 0;
}
#else
int main(void) {
  uint8_t data[4] = {0};
  if (fread(data, 1, sizeof data, stdin) > 0) puzzle(data);
  return 0;
}
#endif
