// Its input's first byte picks one of 64 parts. The tests edit the line with the comment in rare_part().

#include <stdio.h>
#include <stdlib.h>

static volatile int sink, option;
static unsigned char in[8];

__attribute__((noinline)) static void rare_part(void) {
  sink = in[3];
  /* fault */
}

// clang-format off
#define PART(n) if (in[0] == (n)) { sink = (n); if ((n) == 100) rare_part(); }
#define PARTS(n) PART(n) PART((n) + 1) PART((n) + 2) PART((n) + 3) PART((n) + 4) PART((n) + 5) PART((n) + 6) PART((n) + 7)
// clang-format on

__attribute__((noinline)) static void unused_part(const char* word) { sink = puts(word); }

int main(void) {
  if (fread(in, 1, sizeof in, stdin) == 0) return 0;
  // clang-format off
  PARTS(64) PARTS(72) PARTS(80) PARTS(88) PARTS(96) PARTS(104) PARTS(112) PARTS(120)

  if (in[0] == '!') abort();
  if (option == 1)
    unused_part("unused");
  // clang-format on
  return 0;
}
