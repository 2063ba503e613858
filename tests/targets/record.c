// Reads a record from standard input: "REC", a byte that nothing looks at, a big-endian length of two bytes,
// and that many bytes of text. In the text, 'H' hangs, and 'A' and 'B' are two bugs with the same signal.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int digits;

__attribute__((noinline)) static void first_bug(void) { abort(); }

__attribute__((noinline)) static void second_bug(void) {
  ++digits;
  abort();
}

int main(void) {
  static unsigned char input[4096];
  const size_t size = fread(input, 1, sizeof input - 1, stdin);
  if (size < 6 || strncmp((const char*)input, "REC", 3) != 0) return 1;
  if (strchr((const char*)input + 6, 'H') != NULL) pause();
  if (strchr((const char*)input + 6, 'A') != NULL) first_bug();
  if (strchr((const char*)input + 6, 'B') != NULL) second_bug();
  if ((size_t)(input[4] << 8 | input[5]) != size - 6) return 3;
#pragma nounroll
  for (size_t i = 6; i < size; ++i) {
    if (input[i] == '1') ++digits;
  }
  return 0;
}
