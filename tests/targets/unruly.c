// Misbehaves as the first byte of stdin says. A second byte of '/' aborts, and one of 'm' fills memory.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void* volatile block;

static void scribble(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  char line[512];
  while (fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, " rw-s ") != NULL) memset((void*)strtoul(line, NULL, 16), 0xa5, 4096);
  }
}

static void note_core_limit(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_CORE, &limit);
  fprintf(fopen("core-limit", "w"), "%lu", (unsigned long)limit.rlim_cur);
}

int main(void) {
  char input[2] = "";
  if (read(0, input, sizeof input) < 0) return 1;
  if (input[1] == '/') abort();
  while (input[1] == 'm' && input[0] == 'x') block = memset(malloc(1 << 20), 1, 1 << 20);
  switch (input[0]) {
    case 'c':
      for (int fd = 0; fd < 1024; ++fd) close(fd);
      break;
    case 'd':
      if (daemon(1, 0) == 0) pause();
      break;
    case 'f':
      for (int line = 0; line < 10000; ++line) puts("The same line, over and over again.");
      break;
    case 'i':
      for (int number = 1; number < NSIG; ++number) signal(number, SIG_IGN);
      fclose(fopen("ignoring", "w"));
      for (;;) pause();
    case 'k':
      kill(getppid(), SIGKILL);
      break;
    case 'l':
      note_core_limit();
      break;
    case 's':
      raise(SIGSTOP);
      break;
    case 'w':
      scribble();
      break;
    default:
      break;
  }
  return 0;
}
