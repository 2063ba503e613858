// Faults that a plain build survives, and a few crashes. The first argument names the input's file, and each
// letter of the second switches one fault on. Each has a function of its own, which names its bug.

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

static unsigned char data[16];
static volatile int sink;
static void* volatile escape;

static char* block(size_t size) { return escape = calloc(size, 1); }

APART static void overflow(void) {
  char* bytes = block(10);
  ((volatile char*)bytes)[10] = 1;
  free(bytes);
}

// Takes no branch of its own.
APART static void by_value(void) {
  char* table = block(250);
  sink = ((volatile unsigned char*)table)[data[1]];
  free(table);
}

APART static void wraps(void) { sink = INT_MAX - 1 + data[0]; }

// The base is at fault with some inputs, and the exponent with the others.
APART static void noisy_shift(void) { sink = 3 << (31 + (data[0] & 1)); }

APART static void noisy_read(void) {
  char* bytes = block(3);
  sink = ((volatile unsigned char*)bytes)[3];
  free(bytes);
}

APART static void uninitialised(void) {
  volatile char* bytes = malloc(8);
  if (bytes[2] == 'x') puts("x");
  free((void*)bytes);
}

APART static void leaks(void) {
  escape = malloc(24);
  escape = NULL;
}

APART static void leaves_memory(void) {
  escape = malloc(11);
  escape = malloc(12);
  if (data[0] == 'A') escape = malloc(13);
  if (data[0] == 'B') escape = malloc(14);
  escape = NULL;
}

APART static void huge(void) {
  volatile char* bytes = malloc((size_t)3 << 30);
  bytes[0] = 1;
  free((void*)bytes);
}

APART static void null_write(void) { *(volatile int*)(size_t)(sink & 0) = 1; }

// The C library notices later, in another function.
APART static void corrupts(char* bytes) {
  for (int i = 0; i < 40; ++i) ((volatile char*)bytes)[i] = -1;
}

APART static void releases(char* first, char* second) {
  free(second);
  free(first);
}

APART static void corruption(void) {
  char* first = block(24);
  char* second = block(24);
  corrupts(first);
  releases(first, second);
}

APART static void reads_stale(const volatile unsigned char* bytes) { sink = bytes[1]; }

APART static void use_after_free(void) {
  char* bytes = block(8);
  free(bytes);
  sink = ((volatile unsigned char*)escape)[0];
  reads_stale(escape);
}

APART static int reads_too_far(const volatile unsigned char* bytes) { return bytes[12]; }

APART static void weighs(int byte) {
  if (byte == 'x') puts("x");
}

// The block had been a longer one, so to MemorySanitizer the byte is uninitialised.
APART static void passes_on(void) {
  free(block(16));
  char* bytes = block(10);
  weighs(reads_too_far((unsigned char*)bytes));
  free(bytes);
}

int main(int argc, char** argv) {
  FILE* file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (file == NULL || fread(data, 1, sizeof data, file) == 0) return 1;
  fclose(file);
  const char* const on = argv[2];
  if (strchr(on, 's')) noisy_shift();
  if (strchr(on, 'r')) noisy_read();
  if (strchr(on, 'v')) by_value();
  if (strchr(on, 'x')) leaves_memory();
  if (strchr(on, 'l') || (data[0] == 'L' && strchr(on, 'L'))) leaks();
  if (strchr(on, data[0]) == NULL) return 0;
#ifndef FIXED
  if (data[0] == 'O') overflow();
#endif
  if (data[0] == 'W') wraps();
  if (data[0] == 'U') uninitialised();
  if (data[0] == 'H') huge();
  if (data[0] == 'N') null_write();
  if (data[0] == 'C') corruption();
  if (data[0] == 'F') use_after_free();
  if (data[0] == 'P') passes_on();
  return 0;
}
