// The libraries that the engine's tests load. Each macro switches on one kind.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kRoom = 1 << 21 };

void* afl_custom_init(void* afl, unsigned seed) {
  (void)afl;
  (void)seed;
  return malloc(kRoom);
}

void afl_custom_deinit(void* state) { free(state); }

#ifdef QUEUE
// As a grammar mutator does, it has nothing to offer until it has read the entry's file.
static int entries, loaded;

uint8_t afl_custom_queue_new_entry(void* state, const char* path, const char* parent) {
  entries +=
      state != NULL && strstr(path, "id:") != NULL && (parent != NULL) == (strstr(path, "src:") != NULL);
  return 0;
}

uint8_t afl_custom_queue_get(void* state, const char* path) {
  FILE* file = state != NULL ? fopen(path, "rb") : NULL;
  if (file == NULL) return 0;
  const int first = fgetc(file);
  fclose(file);
  loaded = entries > atoi(strstr(path, "id:") + 3);
  return first != 's';
}

uint32_t afl_custom_fuzz_count(void) { return loaded ? 4 : 0; }
const char* afl_custom_describe(void) { return "grammar"; }
#endif

#ifdef CRASH
static uint32_t* volatile nowhere;
uint32_t afl_custom_fuzz_count(void) { return *nowhere; }
#endif

#if defined(FUZZ) || defined(QUEUE) || defined(CRASH)
size_t afl_custom_fuzz(void* state, uint8_t* input, size_t size, uint8_t** result, uint8_t* partner,
                       size_t partner_size, size_t max_size) {
  (void)partner;
  (void)partner_size;
  if (size + 8 > max_size || input[0] == 'x') return 0;
  *result = memcpy(state, input, size);
  memcpy(*result + size, "MARZIPAN", 8);
  return size + 8;
}
#endif

#ifdef POST_PROCESS
size_t afl_custom_post_process(void* state, uint8_t* input, size_t size, uint8_t** result) {
  if (input[0] == 'x') return 0;
  *result = state;
  **result = '>';
  memcpy(*result + 1, input, size);
  return size + 1;
}
#endif

#ifdef POST_LIBRARY
const uint8_t* afl_postprocess(const uint8_t* input, uint32_t* size) {
  static uint8_t result[kRoom] = {'<'};
  memcpy(result + 1, input, (*size)++);
  return result;
}
#endif
