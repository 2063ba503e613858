// A fork server written from the description of AFL's protocols, and built with no instrumentation. Its
// argument is "classic", "later" (AFL++ 4.20 on, with shared input and tokens) or "error". A run marks the
// edge that the input's first byte names, and the last of the map. '!' crashes and 'h' hangs. In the
// later protocol, 'k' ends the server before it has told of the child.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

static void put(uint32_t word) {
  if (write(199, &word, 4) != 4) exit(1);
}

static uint32_t get(void) {
  uint32_t word = 0;
  if (read(198, &word, 4) != 4) exit(1);
  return word;
}

static uint8_t* attach(const char* variable) {
  return shmat((int)strtol(getenv(variable), NULL, 10), NULL, 0);
}

static void greet_as_later(uint32_t map_size) {
  const uint32_t hello = 0x41464c01;
  put(hello);
  if (get() != ~hello) exit(1);
  put(0x803);
  put(map_size);
  put(8);
  if (write(199, "\3one\3two", 8) != 8) exit(1);
  put(hello);
}

int main(int argc, char** argv) {
  const int later = argc > 1 && strcmp(argv[1], "later") == 0;
  const uint32_t map_size = later ? 100001 : 65536;
  uint8_t* const map = attach("__AFL_SHM_ID");
  const uint8_t* const shared = later ? attach("__AFL_SHM_FUZZ_ID") : NULL;
  if (later) {
    greet_as_later(map_size);
  } else {
    put(argc > 1 && strcmp(argv[1], "error") == 0 ? 0xeffe0008 : 0);
  }
  for (;;) {
    get();
    if (later && shared[4] == 'k') return 1;
    const pid_t child = fork();
    if (child == 0) break;
    put((uint32_t)child);
    int status = 0;
    waitpid(child, &status, 0);
    put((uint32_t)status);
  }
  uint8_t first = later ? shared[4] : 0;
  if (!later && read(0, &first, 1) < 0) return 1;
  map[first] = 5;
  map[map_size - 1] = 1;
  if (first == '!') abort();
  if (first == 'h') pause();
  return 0;
}
