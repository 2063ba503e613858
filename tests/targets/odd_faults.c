// The first byte chooses a fault that is hard to place, or to repeat.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile int sink;
static void (*volatile callback)(void);
static char* volatile kept;

__attribute__((noinline)) static void step(void) { sink = sink + 1; }
__attribute__((noinline)) static void skip(void) { sink = sink + 2; }
__attribute__((noinline)) static void spin(void) {
  for (;;) {
    step();
    skip();
    usleep(100);
  }
}

__attribute__((noinline)) static void hoard(void) {
  for (;;) memset(kept = malloc(1 << 20), 1, 1 << 20);
}

__attribute__((noinline)) static void die(const char* reason) {
  puts(reason);
  abort();
}

static int value(int kind);
__attribute__((noinline)) static int list(int kind) { return value(kind) + sink; }
__attribute__((noinline)) static int table(int kind) { return value(kind) - sink; }
__attribute__((noinline)) static int value(int kind) {
  return (sink != 0 ? 0 : kind == '[' ? list(kind) : table(kind)) ^ sink;
}

__attribute__((noinline)) static void forget(void) {
  for (int i = 0; i < 9; ++i) kept = malloc(99);
  kept = NULL;
}

__attribute__((noinline)) static void waver(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  for (long bits = now.tv_nsec / 7; bits != 0; bits /= 64) {
    if (bits % 61 == 0) step();
    if (bits % 3 == 0) skip();
    if (bits % 5 == 0) step();
    if (bits % 2 == 0) skip();
  }
}

int main(void) {
  const int choice = getchar();
  if (choice == 'H') spin();
  if (choice == 'M') hoard();
  if (choice == 'C') callback();
  if (choice == '1') die("one");
  if (choice == '2') die("two");
  if (choice == '[' || choice == '{') return value(choice);
  if (choice == 'L') forget();
  if (choice == 'W') waver();
  // Every second run, by a file that it keeps.
  if (choice == 'F' && remove("flip") != 0 && fopen("flip", "w") != NULL) __builtin_trap();
  return 0;
}
