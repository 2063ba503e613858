// Has no main(), and so never calls __libc_start_main. Aborts if stdin starts with "!".

#include <stdlib.h>
#include <unistd.h>

__attribute__((force_align_arg_pointer)) void _start(void) {
  char first = 0;
  if (read(0, &first, 1) == 1 && first == '!') abort();
  _exit(0);
}
