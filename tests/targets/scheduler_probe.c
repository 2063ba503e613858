/* Both kinds of scheduler plug-in, with the optional functions. Each macro plants one fault. Its choices
 * follow from the number of reports that it has heard, which is all its state. */
#include <beagle/plugin.h>
#include <stdlib.h>
#include <string.h>

#if defined(WRONG_VERSION)
const uint32_t beagle_plugin_version = 99;
#elif !defined(NO_VERSION)
BEAGLE_PLUGIN;
#endif

const int beagle_seed_wants_paths = 1;

static uint32_t choice(const void* state, uint32_t limit) {
#ifdef OUT_OF_RANGE
  return 200;
#endif
  return *(const uint32_t*)state / 7 % limit;
}

void* beagle_seed_init(const BeagleHost* host) {
  (void)host;
#ifdef INIT_FAILS
  return NULL;
#endif
  return calloc(1, sizeof(uint32_t));
}

uint32_t beagle_seed_select(void* state) { return choice(state, 3); }

uint32_t beagle_seed_select_partner(void* state, uint32_t seed) {
  (void)state;
  return seed == 2 ? BEAGLE_NO_SEED : 2;
}

void beagle_seed_report(void* state, const BeagleSeedEvent* event) {
  if (event->kind == BEAGLE_SEED_PATHS) ++*(uint32_t*)state;
}

size_t beagle_seed_save(void* state, void* buffer, size_t capacity) {
  if (capacity >= sizeof(uint32_t)) memcpy(buffer, state, sizeof(uint32_t));
  return sizeof(uint32_t);
}

int beagle_seed_load(void* state, const void* bytes, size_t size) {
  if (size != sizeof(uint32_t)) return 1;
  memcpy(state, bytes, size);
  return 0;
}

void beagle_seed_deinit(void* state) { free(state); }

void* beagle_mutation_init(const BeagleHost* host, const char* const* operator_names,
                           uint32_t operator_count) {
  return strcmp(operator_names[operator_count - 1], "q") == 0 ? beagle_seed_init(host) : NULL;
}

uint32_t beagle_mutation_select(void* state, uint64_t usable, uint8_t* stack, uint32_t depth) {
  (void)usable;
  memset(stack, (int)choice(state, 15), depth);
  return 1;
}

#ifndef NO_REPORT
void beagle_mutation_report(void* state, const BeagleMutationReport* report) {
  *(uint32_t*)state += report->ticket;
}
#endif

size_t beagle_mutation_save(void* state, void* buffer, size_t capacity) {
  return beagle_seed_save(state, buffer, capacity);
}

int beagle_mutation_load(void* state, const void* bytes, size_t size) {
  return beagle_seed_load(state, bytes, size);
}

void beagle_mutation_deinit(void* state) { free(state); }
