/* A seed scheduler: takes the seed with the fewest runs per edge that it hits, the newest on ties.
 *
 *     cc -shared -fPIC -I build/include examples/least_fuzzed.c -o least_fuzzed.so
 *     afl-fuzz --seed-scheduler ./least_fuzzed.so -i seeds -o out -- ./target @@
 */
#include <beagle/plugin.h>
#include <stdlib.h>

BEAGLE_PLUGIN;

typedef struct {
  uint32_t id;
  uint64_t edges;
  uint64_t runs;
} Seed;

typedef struct {
  Seed* seeds;
  size_t count;
  size_t current;
} Queue;

void* beagle_seed_init(const BeagleHost* host) {
  (void)host;
  return calloc(1, sizeof(Queue));
}

uint32_t beagle_seed_select(void* state) {
  Queue* queue = state;
  queue->current = 0;
  for (size_t i = 1; i < queue->count; i++) {
    const Seed* best = &queue->seeds[queue->current];
    if (queue->seeds[i].runs * best->edges <= best->runs * queue->seeds[i].edges) queue->current = i;
  }
  return queue->seeds[queue->current].id;
}

void beagle_seed_report(void* state, const BeagleSeedEvent* event) {
  Queue* queue = state;
  if (event->kind == BEAGLE_SEED_ADDED) {
    Seed* seeds = realloc(queue->seeds, (queue->count + 1) * sizeof(Seed));
    if (seeds == NULL) abort();
    seeds[queue->count++] = (Seed){.id = event->seed, .edges = event->item_count, .runs = 0};
    queue->seeds = seeds;
  } else if (event->kind == BEAGLE_SEED_VISITED) {
    /* A visit may run nothing, and must still count. */
    queue->seeds[queue->current].runs += event->runs + 1;
  }
}

void beagle_seed_deinit(void* state) {
  free(((Queue*)state)->seeds);
  free(state);
}
