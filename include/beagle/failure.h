/* Lets a harness name the class of a failure. Beagle lists one bug for each class, wherever it is raised. */
#ifndef BEAGLE_FAILURE_H
#define BEAGLE_FAILURE_H

#include <stdio.h>
#include <stdlib.h>

/* A line on standard error that starts with this, and then an abort, does the same as beagle_fail(). */
#define BEAGLE_FAILURE_PREFIX "BEAGLE_FAILURE: "

/* A fuzzer tells crashes apart by their branches, so each class takes its own. The two arms must differ. */
#define BEAGLE_BRANCH(bit)   \
  do {                       \
    if ((bit) != 0)          \
      __asm__ volatile("");  \
    else                     \
      __asm__ volatile(" "); \
  } while (0)
#define BEAGLE_BRANCHES(bits) \
  BEAGLE_BRANCH((bits)&1);    \
  BEAGLE_BRANCH((bits)&2);    \
  BEAGLE_BRANCH((bits)&4);    \
  BEAGLE_BRANCH((bits)&8)

/* Ends the program. `name` is a few words, without values that change from one input to the next. */
static inline __attribute__((noreturn)) void beagle_fail(const char* name) {
  unsigned hash = 0;
  const char* letter = name;
  for (; *letter != '\0'; ++letter) hash = (hash + (unsigned char)*letter) * 2654435761U;
  BEAGLE_BRANCHES(hash >> 16);
  BEAGLE_BRANCHES(hash >> 20);
  BEAGLE_BRANCHES(hash >> 24);
  BEAGLE_BRANCHES(hash >> 28);
  fprintf(stderr, "\n" BEAGLE_FAILURE_PREFIX "%s\n", name);
  abort();
}

#undef BEAGLE_BRANCHES
#undef BEAGLE_BRANCH

#endif
