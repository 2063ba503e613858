// Stand-ins for popen and system that always fail, so that no input makes a benchmark program run a command.

#include <errno.h>
#include <stdio.h>

FILE* refuse_popen(const char* command, const char* mode) {
  (void)command;
  (void)mode;
  errno = EPERM;
  return NULL;
}

int refuse_system(const char* command) {
  (void)command;
  errno = EPERM;
  return -1;
}
