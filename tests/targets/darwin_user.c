/* Another fuzzer's use of libdarwin. Only operators 3 and 11 of its 20 ever find anything. Prints the
 * percentage of its last choices that went to them. */
#include <beagle/darwin.h>
#include <stdio.h>

enum { kRuns = 200000, kCounted = 10000 };

int main(void) {
  if (darwin_init(0, 1) != NULL || darwin_init(DARWIN_MAX_OPERATORS + 1, 1) != NULL) return 1;
  Darwin* darwin = darwin_init(20, 1);
  if (darwin == NULL) return 2;

  int good_choices = 0;
  for (int run = 0; run < kRuns; run++) {
    const uint32_t first = darwin_select(darwin);
    for (int more = run % 41; more > 0; more--) {
      if (darwin_select(darwin) >= 20) return 3;
    }
    const int good = first == 3 || first == 11;
    darwin_report(darwin, good && run % 23 == 0);
    if (run >= kRuns - kCounted) good_choices += good;
  }
  darwin_free(darwin);
  printf("%d\n", 100 * good_choices / kCounted);
  return 0;
}
