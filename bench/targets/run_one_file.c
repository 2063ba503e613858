// The main() of a harness in the judges' builds, which hold no fuzzer's code: runs the file that is named.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

static void fail(const char* path) {
  perror(path);
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "Usage: %s FILE\n", argv[0]);
    return EXIT_FAILURE;
  }
  FILE* file = fopen(argv[1], "rb");
  if (file == NULL || fseek(file, 0, SEEK_END) != 0) fail(argv[1]);
  const long size = ftell(file);
  if (size < 0 || fseek(file, 0, SEEK_SET) != 0) fail(argv[1]);
  // Of the exact size, so that a read past the input is a bad access.
  uint8_t* data = malloc((size_t)size);
  if (data == NULL || fread(data, 1, (size_t)size, file) != (size_t)size || fclose(file) != 0) fail(argv[1]);
  LLVMFuzzerTestOneInput(data, (size_t)size);
  free(data);
  return EXIT_SUCCESS;
}
