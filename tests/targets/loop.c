// An __AFL_LOOP of 10 rounds, with input from the macros if SHARED is defined and otherwise from stdin. It
// aborts on
// '!', and reads one byte too many on 'o'.
#include <stdlib.h>
#include <unistd.h>

#ifdef SHARED
__AFL_FUZZ_INIT();
#endif

int main(void) {
#ifdef __AFL_HAVE_MANUAL_CONTROL
  __AFL_INIT();
  int rounds = 0;
  while (__AFL_LOOP(10)) {
#ifdef SHARED
    const volatile unsigned char* const data = __AFL_FUZZ_TESTCASE_BUF;
    const long size = __AFL_FUZZ_TESTCASE_LEN;
#else
    unsigned char data[16] = "";
    const long size = read(0, data, sizeof data - 1);
#endif
    if (++rounds > 10 || (size > 0 && data[0] == '!')) abort();
    if (size > 0 && data[0] == 'o' && data[size] == 1) return 1;
  }
#endif
  return 0;
}
