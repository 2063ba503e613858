// Commits one fault for each letter of its input, from the file named or from stdin. None of them crashes an
// ordinary build.

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int sink;
static volatile int largest = INT_MAX;
static volatile size_t nine = 9;
static char* volatile block;
char copy[32];

static void commit(char letter) {
  block = malloc(8);
  switch (letter) {
    case 'r':
      sink = (unsigned char)block[nine];  // READ
      break;
    case 'm':                     // NOLINT(bugprone-branch-clone): two places.
      memcpy(copy, block, nine);  // FIRST COPY
      break;
    case 'n':
      memcpy(copy, block, nine);  // SECOND COPY
      break;
    case 'o':
      sink = largest + 1;  // OVERFLOW
      break;
    case 'u':
      if (block[1] == 'x') puts("x");  // UNINITIALISED
      break;
    case 'w':
      sink = (int)write(STDOUT_FILENO, block, 1);  // UNINITIALISED ARGUMENT
      break;
    case 'z':
      block = realloc(block, nine << 29);  // HUGE
      break;
    case 'l':
      block = NULL;
      break;
    case 'e':
      _exit(0);
  }
  free(block);
}

int main(int argc, char** argv) {
  FILE* input = argc > 1 ? fopen(argv[1], "rb") : stdin;
  if (input == NULL) return 2;
  char letters[8];
  const size_t count = fread(letters, 1, sizeof letters, input);
  for (size_t i = 0; i < count; ++i) commit(letters[i]);
  puts("done");
  return 0;
}
