// Does something unusual before main(), as its first argument says, and aborts on an input that starts with
// '!'.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static int first = EOF;

static void* idle(void* unused) {
  pause();
  return unused;
}

__attribute__((constructor)) static void start_up(int argc, char** argv) {
  const char* const habit = argc > 1 ? argv[1] : "";
  pthread_t thread;
  if (strcmp(habit, "thread") == 0) pthread_create(&thread, NULL, idle, NULL);
  if (strcmp(habit, "read") == 0) first = getchar();
  if (strcmp(habit, "fail") == 0) {
    fputs("no \033[31mlicence\n", stderr);
    exit(1);
  }
}

static volatile unsigned sink;

// Its path depends on every byte that start-up has left on the stack.
__attribute__((noinline)) static void read_garbage(void) {
  unsigned words[2000];
  const volatile unsigned* volatile garbage = words;
  unsigned hash = 0;
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
  for (int i = 0; i < 2000; ++i) hash = (hash + garbage[i]) * 2654435761U;
  if (hash >> 31 & 1) sink = 1;
  if (hash >> 30 & 1) sink = 2;
  if (hash >> 29 & 1) sink = 3;
  if (hash >> 28 & 1) sink = 4;
  if (hash >> 27 & 1) sink = 5;
  if (hash >> 26 & 1) sink = 6;
}

int main(int argc, char** argv) {
  if (argc > 1 && strcmp(argv[1], "garbage") == 0) read_garbage();
  // No snapshot can show that every process has an id of its own.
  const pid_t id = getpid();
  if (first == EOF) first = getchar();
  if (first == '!') abort();
  if (argc > 1 && strcmp(argv[1], "toss") == 0) {
    unsigned char coin = 0;
    if (getrandom(&coin, 1, 0) == 1 && coin < 128) sink = 1;
  }
  if (argc > 1 && strcmp(argv[1], "remember") == 0) {
    FILE* const file = fopen(argv[2], "a+");
    char line[32] = "";
    char own[32];
    snprintf(own, sizeof own, "%d\n", id);
    while (fgets(line, sizeof line, file) != NULL) {
      if (strcmp(line, own) == 0) return puts("again");
    }
    fputs(own, file);
  }
  return 0;
}
