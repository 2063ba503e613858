// Faults that depend on more than the input, chosen by its first byte. FIXED removes them.
// With LOCK, a second copy aborts (1) or exits (2) once it has read its input.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/personality.h>
#include <sys/random.h>
#include <sys/vfs.h>
#include <unistd.h>

static int* volatile absent;
static char* volatile block;

static void always(void) { *absent = 1; }

static void with_flag(void) { *absent = 2; }

static void with_variable(void) {
  const char* mode = getenv("MOODY_MODE");
  if (mode != NULL && strcmp(mode, "sulking today") == 0 && getenv("MOODY_CALM") == NULL) *absent = 3;
}

static void with_fixed_addresses(void) {
  if (personality(0xffffffff) & ADDR_NO_RANDOMIZE) *absent = 6;
}

static void in_memory(const char* input) {
  struct statfs ours, memory;
  if (statfs(input, &ours) != 0 || statfs("/dev/shm", &memory) != 0) return;
  if (ours.f_type == memory.f_type) *absent = 7;
}

static void sometimes(void) {
  unsigned char chance = 0;
  if (getrandom(&chance, 1, 0) == 1 && chance < 90) *absent = 4;
}

static void overflow(void) {
  block = malloc(8);
  block[8] = 1;
  free(block);
}

static void dawdle(int crash) {
  // Sampling the stack interrupts a sleep.
  for (int i = 0; i < 25; ++i) usleep(10000);
  if (crash) *absent = 5;
}

static void spin(void) {
  for (;;) pause();
}

static void leak(void) {
  for (int i = 0; i < 20; ++i) block = malloc(100);
}

#ifdef LOCK
static int locked;
__attribute__((constructor(101))) static void lock(void) {
  locked = flock(open("lock", O_CREAT | O_RDWR, 0600), LOCK_EX | LOCK_NB) == 0;
}
#endif

int main(int argc, char** argv) {
  FILE* file = argc > 1 ? fopen(argv[argc - 1], "rb") : NULL;
  if (file == NULL) return 1;
  const int choice = fgetc(file);
  fclose(file);
#ifdef LOCK
  if (!locked && LOCK == 1) abort();
  if (!locked) return 1;
  if (choice != 'A') return 0;
#endif
#ifndef FIXED
  if (choice == 'A') always();
  if (choice == 'X' && argc > 2) with_flag();
  if (choice == 'V') with_variable();
  if (choice == 'R') with_fixed_addresses();
  if (choice == 'M') in_memory(argv[argc - 1]);
  if (choice == 'F') sometimes();
  if (choice == 'O') overflow();
  if (choice == 'S' || choice == 'C' || choice == 'E') dawdle(choice == 'C');
  if (choice == 'E') spin();
  if (choice == 'L') leak();
#endif
  return 0;
}
