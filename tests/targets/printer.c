// Prints in the way that its input's first byte picks. Where it aborts, nothing was printed.

#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>

int main(void) {
  const int way = getchar();
  char* volatile wild = (char*)8;
  char* volatile null = NULL;
  int count = 0;
  if (way == 'p') printf("%5d %-3s %.2s %.*s %%\n", way, "a", "bcd", 0, wild);
  if (way == 'w') printf("%d %s\n", way, wild);
  if (way == '0') printf("%d %s\n", way, null);
  if (way == 's') puts(null);
  FILE* volatile number = (FILE*)1;
  if (way == '1') fprintf(number, "%d", way);
  if (way == 'n') printf("abc%n", &count);
  if (way == 'u') count = printf("%d", way);
  if (way == 'f' && freopen("/dev/zero", "w", stdout) != NULL) printf("%d", way);
  if ((way == 'n' || way == 'u') && count != 3) return *wild;
  if (__fpending(stdout) == 0) abort();
  return 0;
}
