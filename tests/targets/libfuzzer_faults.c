// A libFuzzer harness with one fault of each kind. It has those whose names are in the variable FAULTS, and
// shows one when an input starts with its name.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char* faults;
static void* volatile block;
static volatile int sink;

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  faults = getenv("FAULTS") != NULL ? getenv("FAULTS") : "";
  if (strcmp(faults, "HOME") == 0) mkdir("home", 0700);
  for (int index = 1; index < *argc; ++index) {
    if (strcmp((*argv)[index], "--boom") == 0) faults = "BOOM";
  }
  return 0;
}

static int has(const char* name) { return strstr(faults, name) != NULL; }

#define SHOWS(name) (size >= 4 && memcmp(data, name, 4) == 0 && has(name))

__attribute__((noinline)) static void explode(void) { abort(); }
__attribute__((noinline)) static void give_up(void) { abort(); }

__attribute__((noinline)) static void lose_block(void) {
  block = malloc(5);
  block = NULL;
}

static void misuse_memory(const uint8_t* data, size_t size) {
  if (SHOWS("OVER")) sink = data[size];
  if (SHOWS("WILD")) sink = *(int*)block;
  if (SHOWS("EDIT")) ((volatile uint8_t*)data)[0] = 0;
  if (SHOWS("LEAK") || (size == 0 && has("VOID"))) lose_block();
  if (SHOWS("HUGE")) free(block = malloc(300 << 20));
  if (SHOWS("RAWW")) {
    block = malloc(4);
    if (*(int*)block == 7) puts("seven");
    free(block);
  }
  while (SHOWS("GROW")) {
    memset(block = malloc(8 << 20), 1, 8 << 20);
    usleep(10000);
  }
}

static void check_promises(const uint8_t* data, size_t size) {
  if (size == 0 && has("NONE")) explode();
  if (has("HOME") && access("home", F_OK) != 0) explode();
  if (size > 10 && has("LONG")) explode();
  for (size_t at = 0; at < size && has("HIGH"); ++at) {
    if (data[at] > '~' || data[at] == 0) explode();
  }
  // No comparison gives this word away.
  uint32_t sum = 0;
  for (size_t at = 0; at < size && at < 7; ++at) sum = sum * 31 + data[at];
  if (sum * sum == 0x6e5b9224 && has("WORD")) explode();
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static int armed;
  check_promises(data, size);
  misuse_memory(data, size);
  if (SHOWS("BOOM") && size != 5) explode();
  if (size == 5 && memcmp(data, "BOOM", 4) == 0 && has("BOOM")) give_up();
  if (SHOWS("EXIT")) exit(3);
  if (SHOWS("WRAP")) sink = data[0] * 0x7fffffff;
  if (SHOWS("TALK")) puts("to stdout"), fflush(stdout), fputs("to stderr\n", stderr);
  if (SHOWS("ARMS")) armed = 1;
  if (SHOWS("FIRE") && armed) explode();
  while (SHOWS("HANG")) usleep(10000);
  if (size > 0 && data[0] == 'a') sink = 1;
  if (size > 0 && data[0] == 'b') sink = 2;
  return size > 0 && data[0] == 'r' && has("SKIP") ? -1 : 0;
}
