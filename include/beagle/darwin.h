/* DARWIN's mutation scheduler, for any fuzzer. Link with -ldarwin, and make three calls:
 *
 *     Darwin* darwin = darwin_init(OPERATOR_COUNT, seed);
 *     for (;;) {
 *       for (int i = 0; i < depth; i++) mutate(input, darwin_select(darwin));
 *       darwin_report(darwin, run_found_something(input));
 *     }
 *
 * A Darwin is for one thread at a time. Equal seeds and reports give equal choices. */
#ifndef BEAGLE_DARWIN_H
#define BEAGLE_DARWIN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define DARWIN_MAX_OPERATORS 64

typedef struct Darwin Darwin;

/* The paper's settings: five parents, four children each, binary encoding. Returns NULL if `operator_count`
 * is not from 1 to DARWIN_MAX_OPERATORS, or memory is short. No other call allocates. */
Darwin* darwin_init(uint32_t operator_count, uint64_t seed);

/* The next operator to apply to the input, from 0 to operator_count - 1. */
uint32_t darwin_select(Darwin* darwin);

/* After each run, whether it found anything or not. The operators selected since the last report share
 * `finds`: 0 for nothing new, 1 for a find, more for one that you value more. */
void darwin_report(Darwin* darwin, uint32_t finds);

/* Accepts NULL. */
void darwin_free(Darwin* darwin);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
