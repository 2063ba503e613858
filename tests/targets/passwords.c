// Code that only an input from elsewhere can reach: it lies behind a hash of the first line, which neither
// mutation nor a logged comparison gets past. Reads the file named. The passwords are "ours", "theirs",
// "third" and "crash"; "the" shows a file that was read half written.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static volatile int reached[4];

static inline uint64_t hash(const char* line) {
  uint64_t sum = 1;
  for (int i = 0; i < 8 && line[i] != '\0' && line[i] != '\n'; ++i)
    sum = (sum + (uint8_t)line[i]) * 0x9e3779b97f4a7c15;
  return sum;
}

int main(int argc, char** argv) {
  FILE* file = argc > 1 ? fopen(argv[1], "rb") : NULL;
  char input[16] = {0};
  if (file == NULL || fread(input, 1, 8, file) == 0) return 1;
  const uint64_t sum = hash(input);
  if (sum == hash("ours")) ++reached[0];
  if (sum == hash("theirs")) ++reached[1];
  if (sum == hash("third")) ++reached[2];
  if (sum == hash("the")) ++reached[3];
  if (sum == hash("crash")) abort();
  return 0;
}
