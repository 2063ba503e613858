// Ends as the first byte of stdin says. The second is a count or an index.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile int zero;
static char* volatile block;

static int recurse(int depth) {  // NOLINT(misc-no-recursion)
  volatile char frame[256];
  frame[0] = (char)depth;
  return zero ? 0 : recurse(depth + 1) + frame[0];
}

__attribute__((noinline)) static void repeat(unsigned times) {
#pragma clang loop unroll(disable)
  for (unsigned round = 0; round < times; ++round) zero = 0;
}

static int call_library(const char* path) {
  int (*function)(int) = (int (*)(int))dlsym(dlopen(path, RTLD_NOW), "library_function");
  return function(zero);
}

static void leave_daemon(void) {
  if (fork() != 0) return;
  setsid();
  for (;;) pause();
}

// Everything that is writable and shared belongs to the fuzzer.
static void scribble(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  char line[512];
  while (fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, " rw-s ") != NULL) memset((void*)strtoul(line, NULL, 16), 0xa5, 4096);
  }
}

int main(int argc, char** argv) {
  unsigned char input[2] = {0, 0};
  if (read(0, input, sizeof input) < 0) return 1;
  switch (input[0]) {
    case 'a':
      abort();
    case 'b':  // Far past the end of the heap, unless the heap has just grown.
      block = sbrk(input[1] * 4096L);
      block[input[1] < 33 ? 40000 : 200000] = 1;
      return 0;
    case 'c':
      *(volatile char*)"constant" = 0;
      return 0;
    case 'd':
      return input[1] / zero;
    case 'e':  // A bad pointer, which the kernel only refuses.
      return lseek(0, 0, SEEK_SET) == 0 && read(0, block, 1) < 0 ? 0 : *block;
    case 'f':
      block = malloc(16);
      free(block);
      return input[1] != 0 ? block[0] : 0;
    case 'g':
      for (;;) block = memset(malloc(1 << 20), 1, 1 << 20);
    case 'G':
      for (;; usleep(20000)) block = memset(malloc(4 << 20), 1, 4 << 20);
    case 'h':
      for (;;) zero = 0;
    case 'i':
      __builtin_trap();
    case 'k':
      kill(getppid(), SIGKILL);
      return 0;
    case 'l':
      return input[1] < argc ? call_library(argv[input[1]]) : 0;
    case 'm':
      block = malloc((size_t)input[1] << 20);
      block[0] = 1;
      return 0;
    case 'o':
      block = malloc(100);
      block[input[1]] = 1;
      return 0;
    case 'p':
      leave_daemon();
      return 0;
    case 'r':
      repeat(input[1] * 128U);
      return 0;
    case 's':
      return recurse(0);
    case 'u':
      block = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      munmap(block, 1 << 20);
      return block[0];
    case 'w':
      scribble();
      return 0;
    case 'z':
      sleep(100);
      return 0;
    default:
      return input[0];
  }
}
