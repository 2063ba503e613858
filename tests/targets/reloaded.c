// With ACT, a library that calls that function. Without, a program that loads the one named in every run.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef ACT
const char kTooLargeToReadFromMemory[100000] = {1};
void act(void) { ACT(); }
#else
int main(int argc, char** argv) {
  if (argc < 2 || getchar() == EOF) return 1;
  ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "act"))();
  return 0;
}
#endif
