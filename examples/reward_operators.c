/* A mutation scheduler: an operator's weight grows each time it takes part in a find.
 *
 *     cc -shared -fPIC -I build/include examples/reward_operators.c -o reward_operators.so
 *     afl-fuzz --mutation-scheduler ./reward_operators.so -i seeds -o out -- ./target @@
 */
#include <beagle/plugin.h>
#include <stdlib.h>

BEAGLE_PLUGIN;

enum { kLotCount = 256 };

/* A lottery. Every draw that is not uniform goes to the holder of a random lot. */
typedef struct {
  const BeagleHost* host;
  uint32_t operator_count;
  uint8_t holders[kLotCount];
} Lottery;

static uint32_t below(const Lottery* lottery, uint32_t limit) {
  return lottery->host->random_below(lottery->host, limit);
}

void* beagle_mutation_init(const BeagleHost* host, const char* const* operator_names,
                           uint32_t operator_count) {
  (void)operator_names;
  Lottery* lottery = malloc(sizeof *lottery);
  if (lottery == NULL) return NULL;
  lottery->host = host;
  lottery->operator_count = operator_count;
  for (uint32_t i = 0; i < kLotCount; i++) lottery->holders[i] = (uint8_t)(i % operator_count);
  return lottery;
}

uint32_t beagle_mutation_select(void* state, uint64_t usable, uint8_t* stack, uint32_t depth) {
  const Lottery* lottery = state;
  for (uint32_t i = 0; i < depth; i++) {
    do {
      const int explore = below(lottery, 4) == 0;
      stack[i] = explore ? (uint8_t)below(lottery, lottery->operator_count)
                         : lottery->holders[below(lottery, kLotCount)];
    } while ((usable >> stack[i] & 1) == 0);
  }
  return 0;
}

void beagle_mutation_report(void* state, const BeagleMutationReport* report) {
  Lottery* lottery = state;
  if (!report->find) return;
  const uint8_t winner = report->stack[below(lottery, report->depth)];
  lottery->holders[below(lottery, kLotCount)] = winner;
}

void beagle_mutation_deinit(void* state) { free(state); }
