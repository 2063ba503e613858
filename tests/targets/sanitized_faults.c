// The first byte of the file named chooses a fault. The second argument is a habit that could hide it.
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int sink, largest = 2147483647, four = 4;
static char* volatile kept;
static void (*volatile callback)(void);

APART void overflow(void) {
  kept = malloc(4);
  kept[four] = 1;
  free(kept);
}
APART void overread(void) {
  kept = memset(malloc(four), 'A', four);
  sink = (int)strlen(kept);
  free(kept);
}
APART void add(void) { sink = largest + 1; }
APART void shift(void) { sink = 1 << (four * 10); }
APART void uninitialised(void) {
  kept = malloc(4);
  if (kept[1] == 7) sink = 1;
  free(kept);
}
APART void forget(void) {
  for (int i = 0; i < 9; ++i) kept = malloc(99);
  kept = NULL;
}
APART void mislay(void) {
  for (int i = 0; i < 9; ++i) kept = malloc(55);
  kept = NULL;
}
APART void* count(void* unused) {
  sink = sink + 1;
  return unused;
}
APART void race(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; ++i) pthread_create(&threads[i], NULL, count, NULL);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
}
APART void call(uintptr_t address) {
  callback = (void (*)(void))address;
  callback();
  sink = 1;
}
APART void store(void) { *(volatile char*)(uintptr_t)(four * 4) = 1; }
// The unwinder crashes on what this leaves.
APART void derail(void) {
  ((volatile uintptr_t*)__builtin_frame_address(0))[1] = 0x414141414141;
  *(volatile char*)(uintptr_t)(four * 4) = 1;
}
APART void release(void) {
  free((void*)((uintptr_t)largest * 16 + 16));
  sink = 1;
}

static void choose(int choice) {
  const char* const only = getenv("ONLY");
  if (only != NULL && choice != *only) return;
  if (choice == 'O') overflow();
  if (choice == 'S') overread();
  if (choice == 'I') add();
  if (choice == 'H') shift();
  if (choice == 'U') uninitialised();
  if (choice == 'L') forget();
  if (choice == 'M') mislay();
  if (choice == 'R') race();
  if (choice == 'J') call(0x414141414141);
  if (choice == 'K') call(0x4141414141414141);
  if (choice == 'C') call(0);
  if (choice == 'N') store();
  if (choice == 'X') derail();
  if (choice == 'F') release();
  if (choice == 'A') abort();
}

#ifdef OPTIONS
const char* __asan_default_options(void) { return OPTIONS; }
#endif

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) choose(data[0]);
  return 0;
}
#else
static sigjmp_buf recovery;
static void leave(int signal) { _exit(signal & 0); }
static void jump(int signal) { siglongjmp(recovery, signal); }
static void stall(int signal) {
  (void)signal;
  for (;;) pause();
}

#ifdef REPAIRS
static _Alignas(4096) char page[4096];
static void repair(int signal) { mprotect(page, sizeof page, PROT_READ | PROT_WRITE | (signal & 0)); }
#endif

static void flood(void) {
  static char text[1 << 16];
  memset(text, 'x', sizeof text);
  for (int i = 0; i < 1500; ++i) sink = (int)write(STDERR_FILENO, text, sizeof text);
}

int main(int argc, char** argv) {
  const char* const habit = argc > 2 ? argv[2] : "";
  FILE* const file = fopen(argv[1], "rb");
  const int choice = file != NULL ? fgetc(file) : EOF;
  void (*const handler)(int) = !strcmp(habit, "exits")    ? leave
                               : !strcmp(habit, "jumps")  ? jump
                               : !strcmp(habit, "stalls") ? stall
                                                          : NULL;
  if (handler != NULL) {
    if (sigsetjmp(recovery, 1) != 0) return 0;
    signal(SIGABRT, handler);
    signal(SIGSEGV, handler);
  }
#ifdef REPAIRS
  signal(SIGSEGV, repair);
  mprotect(page, sizeof page, PROT_NONE);
  *(volatile char*)page = 1;
#endif
  if (!strcmp(habit, "blocks")) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
  }
  if (!strcmp(habit, "silent")) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  if (!strcmp(habit, "closes")) closefrom(STDERR_FILENO);
  if (!strcmp(habit, "confined")) setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
  if (!strcmp(habit, "floods")) flood();
  if (!strcmp(habit, "pretends")) {
    fputs(
        "==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1\nWRITE of size 1\n"
        "SUMMARY: AddressSanitizer: heap-use-after-free (/a+0x1)\nfree(): double free detected\n",
        stderr);
  }
  if (!strcmp(habit, "core")) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_CORE, &limit) != 0 || limit.rlim_cur != (limit.rlim_max > 0)) abort();
  }
  choose(choice);
  return *habit == 'p';
}
#endif
