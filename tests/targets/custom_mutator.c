// The libraries that the engine's tests load. Each macro switches on one kind.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { kRoom = 1 << 21 };

void* afl_custom_init(void* afl, unsigned seed) {
  (void)afl;
  (void)seed;
  return malloc(kRoom);
}

void afl_custom_deinit(void* state) { free(state); }

#ifdef FUZZ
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
