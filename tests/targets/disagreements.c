// Fails at one line in six ways, whose names come from a table. For afl-report it has two closed branches.

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "beagle/failure.h"

static const char* const kClasses[] = {"Wrong sum", "wrong order", "too long",
                                       "too short", "lost key",    "lost value"};
static volatile int verbose = 3, sink;

int main(void) {
  unsigned char in[8] = {0};
  if (fread(in, 1, sizeof in, stdin) == 0) return 0;
  if (verbose == 7) {
    sink = 1;
    sink = 2;
    sink = 3;
  }
  uint32_t word = 0;
  memcpy(&word, in + 4, sizeof word);
  if (word * word + in[2] * 4096U == 0x7ffffff3) {
    sink = 4;
  }
  if (in[0] == '!') beagle_fail(kClasses[in[1] % 6]);
  if (in[0] == '?') {
    fprintf(stderr, "%d differs\n" BEAGLE_FAILURE_PREFIX "by hand\n", in[1]);
    abort();
  }
  return 0;
}
