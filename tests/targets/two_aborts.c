// Three bugs, by the first byte of the file named: "A" and "B" abort in different places, and "N" writes
// through a null pointer.

#include <stdio.h>
#include <stdlib.h>

static volatile int place;
static int* volatile nowhere;

int main(int argc, char** argv) {
  FILE* file = argc > 1 ? fopen(argv[1], "rb") : stdin;
  const int first = file != NULL ? fgetc(file) : EOF;
  if (first == 'A') {
    place = 1;
    abort();
  }
  if (first == 'B') {
    place = 2;
    abort();
  }
  if (first == 'N') *nowhere = 1;
  return 0;
}
