// A harness that aborts once its input solves the puzzle named by $PUZZLE. In each, a near miss earns no new
// coverage.

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { kMaxText = 64 };

static uint64_t little_endian(const uint8_t* data, size_t width) {
  uint64_t value = 0;
  memcpy(&value, data, width);
  return value;
}

static uint64_t big_endian(const uint8_t* data, size_t width) {
  return __builtin_bswap64(little_endian(data, width)) >> (64 - 8 * width);
}

static void copy_text(char text[kMaxText], const uint8_t* data, size_t size) {
  memset(text, 0, kMaxText);
  memcpy(text, data, size < kMaxText ? size : kMaxText - 1);
}

static bool little_magic(const uint8_t* data, size_t size) {
  return size >= 12 && little_endian(data + 4, 8) == 0x8badf00d5eedc0de;
}

// Through a volatile, or the optimiser would swap the constant and leave the input as it is.
static bool big_magic(const uint8_t* data, size_t size) {
  if (size < 12) return false;
  const volatile uint64_t magic = big_endian(data + 4, 8);
  return magic == 0x8badf00d5eedc0de;
}

static bool keywords(const uint8_t* data, size_t size) {
  char text[kMaxText];
  copy_text(text, data, size);
  if (strncmp(text, "select ", 7) != 0) return false;
  if (strncmp(text + 7, "marzipan ", 9) != 0) return false;
  return strstr(text + 16, "liquorice") != NULL;
}

static volatile int last_case;

#define CASE(n)                \
  case 0x9e3779b1U * (n) + 7U: \
    last_case = (n);           \
    return (n) == 45;
#define FOUR_CASES(n) CASE(n) CASE((n) + 1) CASE((n) + 2) CASE((n) + 3)
#define SIXTEEN_CASES(n) FOUR_CASES(n) FOUR_CASES((n) + 4) FOUR_CASES((n) + 8) FOUR_CASES((n) + 12)

static bool wide_switch(const uint8_t* data, size_t size) {
  if (size < 4) return false;
  switch ((uint32_t)little_endian(data, 4)) {
    SIXTEEN_CASES(1)
    SIXTEEN_CASES(17)
    SIXTEEN_CASES(33)
    SIXTEEN_CASES(49)
    default:
      return false;
  }
}

static bool length_field(const uint8_t* data, size_t size) {
  return size >= 300 && big_endian(data + 2, 4) == size - 6;
}

static bool decimal(const uint8_t* data, size_t size) {
  char text[kMaxText];
  copy_text(text, data, size);
  return strtol(text, NULL, 10) == 48151623;
}

static bool hexadecimal(const uint8_t* data, size_t size) {
  char text[kMaxText];
  copy_text(text, data, size);
  return strtol(text, NULL, 16) == 0x5eedc0de;
}

static bool checksum(const uint8_t* data, size_t size) {
  if (size < 24) return false;
  uint32_t sum = 0x1badb002;
  for (size_t i = 4; i < 24; ++i) sum += data[i];
  return little_endian(data, 4) == sum;
}

// Among so many equal bytes, only colourisation tells which were compared. The sum keeps the wanted value out
// of havoc's reach.
static bool haystack(const uint8_t* data, size_t size) {
  return size >= 4000 && little_endian(data + 3001, 4) == 0x1badb002 + size;
}

static bool long_input(const uint8_t* data, size_t size) { return data != NULL && size > 5000; }

static const struct {
  const char* name;
  bool (*solved)(const uint8_t*, size_t);
} kPuzzles[] = {{"little_magic", little_magic}, {"big_magic", big_magic},       {"keywords", keywords},
                {"wide_switch", wide_switch},   {"length_field", length_field}, {"decimal", decimal},
                {"hexadecimal", hexadecimal},   {"checksum", checksum},         {"haystack", haystack},
                {"long_input", long_input}};

static bool (*solved)(const uint8_t*, size_t);

__attribute__((constructor)) static void choose_puzzle(void) {
  const char* name = getenv("PUZZLE");
  for (size_t i = 0; name != NULL && i < sizeof kPuzzles / sizeof *kPuzzles; ++i) {
    if (strcmp(name, kPuzzles[i].name) == 0) solved = kPuzzles[i].solved;
  }
  if (solved == NULL) exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (solved(data, size)) abort();
  return 0;
}
