/* Beagle's scheduler plug-ins.
 *
 * A plug-in is a shared library that states BEAGLE_PLUGIN once and defines init, select and report for a
 * mutation scheduler, a seed scheduler or both:
 *
 *     cc -shared -fPIC -I build/include mine.c -o mine.so
 *     afl-fuzz --mutation-scheduler ./mine.so ...
 *
 * All calls come from one thread. Pointers are valid only during the call, unless stated. Within a version,
 * structs only grow at their end, and new kinds of event may appear: ignore those that you do not know. */
#ifndef BEAGLE_PLUGIN_H
#define BEAGLE_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define BEAGLE_PLUGIN_VERSION 1

/* Write "BEAGLE_PLUGIN;" at file level, to record the version that the library was built for. */
#define BEAGLE_PLUGIN const uint32_t beagle_plugin_version = BEAGLE_PLUGIN_VERSION
extern const uint32_t beagle_plugin_version;

/* Valid from init to deinit. */
typedef struct BeagleHost {
  /* Uniform in 0..limit-1, from the campaign's generator. Use no other source of chance, and no clock, so
   * that -s repeats a campaign. For init, select and report only. */
  uint32_t (*random_below)(const struct BeagleHost* host, uint32_t limit);
} BeagleHost;

/* ---- Mutation schedulers: which operators make up each havoc or splice input ---- */

typedef struct BeagleMutationReport {
  /* As select gave and filled them. */
  uint32_t ticket;
  uint32_t depth;
  const uint8_t* stack;
  /* With a find or a unique crash, bit i is clear if operator i never took effect. */
  uint64_t applied;
  /* Each 0 or 1: the input joined the queue; it did so with a new edge; it crashed in a new way. */
  uint8_t find;
  uint8_t new_edge;
  uint8_t unique_crash;
} BeagleMutationReport;

/* Returns the state that the other calls are given, or NULL on failure. There are at most 64 operators. */
void* beagle_mutation_init(const BeagleHost* host, const char* const* operator_names,
                           uint32_t operator_count);

/* Fills stack[0..depth-1] with operators whose bit is set in `usable`. Returns any number as the ticket. */
uint32_t beagle_mutation_select(void* state, uint64_t usable, uint8_t* stack, uint32_t depth);

/* In the order of select, which runs up to a batch ahead. Inputs that were never run are never reported. */
void beagle_mutation_report(void* state, const BeagleMutationReport* report);

/* ---- Seed schedulers: which queue entry is mutated next ---- */

enum {
  BEAGLE_SEED_ADDED = 1,    /* length, depth, cost, path_hash, fuzzed; items are its edges, ascending */
  BEAGLE_SEED_TRIMMED = 2,  /* length, cost */
  BEAGLE_SEED_FAVOURED = 3, /* no seed; items are all the favoured seeds */
  BEAGLE_SEED_PATHS = 4,    /* items are the path hashes of runs mutated from the seed; only if wanted */
  BEAGLE_SEED_VISITED = 5   /* runs, finds, unique_crashes; ends every visit */
};

/* Fields that an event's kind does not list are 0. */
typedef struct BeagleSeedEvent {
  uint32_t kind;
  /* Its place in the queue. Seeds may be added in any order, and with gaps. */
  uint32_t seed;
  uint32_t length;
  uint32_t depth;
  /* A stand-in for run time that is the same in every run. */
  uint64_t cost;
  uint32_t path_hash;
  /* 1 if it was visited before the campaign was resumed. */
  uint32_t fuzzed;
  uint64_t runs;
  uint32_t finds;
  uint32_t unique_crashes;
  const uint32_t* items;
  size_t item_count;
} BeagleSeedEvent;

/* Returns the state that the other calls are given, or NULL on failure. */
void* beagle_seed_init(const BeagleHost* host);

/* Returns a seed that has been added. There is at least one. */
uint32_t beagle_seed_select(void* state);

void beagle_seed_report(void* state, const BeagleSeedEvent* event);

/* ---- Optional ---- */

/* Define this as 1 to hear BEAGLE_SEED_PATHS, which makes every run dearer. */
extern const int beagle_seed_wants_paths;

/* Another added seed to splice `seed` with, or BEAGLE_NO_SEED. Without it the partner is drawn uniformly. */
#define BEAGLE_NO_SEED UINT32_MAX
uint32_t beagle_seed_select_partner(void* state, uint32_t seed);

/* To survive a resume. Save returns the size of the state, and writes it only if that fits `capacity`. Load
 * comes after init and after the resumed seeds have been added; it returns 0 if it accepts the bytes. */
size_t beagle_mutation_save(void* state, void* buffer, size_t capacity);
int beagle_mutation_load(void* state, const void* bytes, size_t size);
size_t beagle_seed_save(void* state, void* buffer, size_t capacity);
int beagle_seed_load(void* state, const void* bytes, size_t size);

void beagle_mutation_deinit(void* state);
void beagle_seed_deinit(void* state);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
