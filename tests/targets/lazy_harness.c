// A harness that sets things up on first use: a table for every input, and another for one that starts with
// 'T'. Each set-up adds a letter to the file named by LOG. FIRST_CALL names something more for the first to
// do. It aborts on '!', and on 'W' if an earlier input has run. With LOOP it is an __AFL_LOOP program.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int sums[3];

__attribute__((noinline)) static void parse(const uint8_t* data, size_t size) {
  for (size_t at = 0; at < size; ++at) {
    if (data[at] == 'a') {
      ++sums[0];
    } else {
      sums[1] ^= sums[2];
    }
  }
}

// Its edge would count in whichever run is under way when the thread gets going.
__attribute__((no_sanitize("coverage"))) static void* idle(void* unused) {
  pause();
  return unused;
}

static void set_up(char letter) {
  FILE* const log = fopen(getenv("LOG"), "a");
  fputc(letter, log);
  fclose(log);
  for (int round = 0; round < 40; ++round) parse((const uint8_t*)"ab", 2);
}

static void do_more(const char* what) {
  pthread_t thread;
  if (strcmp(what, "thread") == 0) pthread_create(&thread, NULL, idle, NULL);
  if (strcmp(what, "crash") == 0) abort();
  if (strcmp(what, "exit") == 0) exit(0);
  if (strcmp(what, "hang") == 0) pause();
  if (strcmp(what, "sleep") == 0) usleep(30000);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static int has_first, has_second;
  const int first = size > 0 ? data[0] : 0;
  if (first == '!' || (first == 'W' && has_first)) abort();
  if (!has_first) {
    has_first = 1;
    set_up('1');
    do_more(getenv("FIRST_CALL"));
  }
  if (first == 'T' && !has_second) {
    has_second = 1;
    set_up('2');
  }
  parse(data, size);
  if (size == 8 && memcmp(data, "PASSWORD", 8) == 0) ++sums[2];
  return 0;
}

#ifdef LOOP
__AFL_FUZZ_INIT();

int main(void) {
  while (__AFL_LOOP(20)) LLVMFuzzerTestOneInput(__AFL_FUZZ_TESTCASE_BUF, __AFL_FUZZ_TESTCASE_LEN);
}
#endif
