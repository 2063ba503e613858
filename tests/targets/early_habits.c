// `early_habits HOW FILE`: what a program may do before it reads its input. It aborts if that has gone stale.

#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static long size_of(const char* path) {
  char bytes[64];
  FILE* file = fopen(path, "r");
  return file != NULL ? (long)fread(bytes, 1, sizeof bytes, file) : -1;
}

static void* work(void* path) {
  size_of(path);
  usleep(5000);
  exit(0);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  if (strcmp(argv[1], "watchdog") == 0) {
    pthread_t worker;
    if (pthread_create(&worker, NULL, work, argv[2]) != 0) return 1;
    usleep(400000);
    abort();
  }
  const char* name = strrchr(argv[2], '/') + 1;
  struct stat status;
  if (chdir(dirname(strdup(argv[2]))) != 0 || lstat(name, &status) != 0 || status.st_size != size_of(name))
    abort();
  return 0;
}
