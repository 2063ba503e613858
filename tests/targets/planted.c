// Two bugs behind checks of one byte each: "BUG" aborts, and "NIL" writes through a null pointer. Reads the
// file named, or standard input.

#include <stdio.h>
#include <stdlib.h>

static volatile int progress;
static int* volatile nowhere;

int main(int argc, char** argv) {
  FILE* file = argc > 1 ? fopen(argv[1], "rb") : stdin;
  char input[16] = {0};
  if (file == NULL || fread(input, 1, sizeof input, file) < 3) return 1;
  if (input[0] == 'B') {
    ++progress;
    if (input[1] == 'U') {
      ++progress;
      if (input[2] == 'G') abort();
    }
  }
  if (input[0] == 'N') {
    ++progress;
    if (input[1] == 'I') {
      ++progress;
      if (input[2] == 'L') *nowhere = 1;
    }
  }
  return 0;
}
