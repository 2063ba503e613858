// Does something unusual before main(), as its first argument says, and aborts on an input that starts with
// '!'.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

int main(int argc, char** argv) {
  // No snapshot can show that every process has an id of its own.
  const pid_t id = getpid();
  if (first == EOF) first = getchar();
  if (first == '!') abort();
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
