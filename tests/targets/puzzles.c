// A harness that aborts once its input solves the puzzle named by $PUZZLE. In each, a near miss earns no new
// coverage.

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

static bool real_range(const uint8_t* data, size_t size) {
  double real = 0;
  float single = 0;
  if (size < 12) return false;
  memcpy(&real, data, sizeof real);
  memcpy(&single, data + 8, sizeof single);
  if (real <= 27.25 || real >= 27.250001) return false;
  last_case = 1;
  return single == 1234.567F;
}

static bool wide_magic(const uint8_t* data, size_t size) {
  unsigned __int128 value = 0;
  memcpy(&value, data, size < sizeof value ? size : sizeof value);
  return value == ((unsigned __int128)0x1122334455667788 << 64 | 0x99aabbccddeeff01);
}

__attribute__((noinline)) static uint32_t hash(const void* bytes, size_t size) {
  uint32_t sum = 0x811c9dc5;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < size; ++i) sum = (sum ^ ((const uint8_t*)bytes)[i]) * 0x01000193;
  return sum;
}

static volatile size_t sum_size = 4;

// A sum that memcmp() tests, over a sum that == does, over a word.
static bool nested_sums(const uint8_t* data, size_t size) {
  if (size < 32) return false;
  const uint32_t outer = hash(data + 4, 28);
  if (memcmp(&outer, data, sum_size) != 0) return false;
  if (big_endian(data + 4, 4) != hash(data + 8, 24)) return false;
  return memcmp(data + 16, "marzipan", 8) == 0;
}

// Behind a sum, a word that is fatal only once, as a race might be. MARK names the folder that says so.
static bool once_behind_sum(const uint8_t* data, size_t size) {
  if (size < 32 || big_endian(data, 4) != hash(data + 4, 28)) return false;
  return memcmp(data + 16, "licorice", 8) == 0 && mkdir(getenv("MARK"), 0700) == 0;
}

// A frame is a length, that many bytes and a fixed end. The inner one has to grow.
static bool nested_frames(const uint8_t* data, size_t size) {
  if (size < 8) return false;
  const uint64_t outer = big_endian(data, 2);
  if (outer + 6 > size || little_endian(data + 2 + outer, 4) != 0x81828384) return false;
  last_case = 1;
  const uint64_t inner = little_endian(data + 2, 2);
  if (inner + 6 > outer || little_endian(data + 4 + inner, 4) != 0x91929394) return false;
  last_case = 2;
  return inner > 100;
}

// Words that are known only by their hashes.
static bool hashed_words(const uint8_t* data, size_t size) {
  static const char* volatile words[] = {"marzipan", "liquorice", "nougatine"};
  char text[kMaxText];
  copy_text(text, data, size);
  const char* word = text;
  for (int i = 0; i < 3; ++i) {
    const size_t length = strcspn(word, " ");
    if (hash(word, length) != hash(words[i], strlen(words[i]))) return false;
    word += length + (word[length] == ' ');
  }
  return true;
}

// name(name(... word ...)) and nothing else, found without a branch.
static bool deep_calls(const uint8_t* data, size_t size) {
  char text[kMaxText];
  copy_text(text, data, size);
  return hash(text, 28) == hash("call(call(call(call(arg))))", 28);
}

// An automaton: each letter of a word leads to the next state, and any other to one with no way out.
static bool table_walk(const uint8_t* data, size_t size) {
  static const uint8_t kNext[10][32] = {{0},
                                        {['m' & 31] = 2},
                                        {['a' & 31] = 3},
                                        {['r' & 31] = 4},
                                        {['z' & 31] = 5},
                                        {['i' & 31] = 6},
                                        {['p' & 31] = 7},
                                        {['a' & 31] = 8},
                                        {['n' & 31] = 9}};
  if (size < 8) return false;
  uint8_t state = 1;
  for (size_t i = 0; i < 8; ++i) state = kNext[state][data[i] & 31];
  return state == 9;
}

// The input holds neither operand, but each bit that is put right brings them nearer.
static bool masked_magic(const uint8_t* data, size_t size) {
  static volatile uint64_t mask = 0x5a5a5a5a5a5a;
  return size >= 8 && (little_endian(data, 6) ^ mask) == 0xf00d5eedc0de;
}

// Each step has an edge, but the same one under either key.
static bool other_key(const uint8_t* data, size_t size) {
  if (size < 6) return false;
  static volatile uint8_t factor = 3;
  const int key = (data[0] != '0') * factor;
#pragma clang loop unroll(full)
  for (int i = 1; i <= 5; ++i) {
    if (((data[i] + key * i * i) & 15) != i - 1) return false;
    last_case = i;
  }
  return key != 0;
}

static bool many_records(const uint8_t* data, size_t size) {
  size_t records = 0;
  for (size_t i = 0; i + 1 < size; ++i) records += (data[i] ^ 1) == data[i + 1];
  return records > 4000;
}

// A name of two parts, each known only by its hash.
static bool dotted_name(const uint8_t* data, size_t size) {
  char text[kMaxText];
  copy_text(text, data, size);
  const size_t first = strcspn(text, ".");
  if (text[first] == 0 || hash(text, first) != hash("liquorice", 9)) return false;
  return hash(text + first + 1, 9) == hash("nougatine", 9);
}

static const struct {
  const char* name;
  bool (*solved)(const uint8_t*, size_t);
} kPuzzles[] = {{"little_magic", little_magic}, {"big_magic", big_magic},
                {"keywords", keywords},         {"wide_switch", wide_switch},
                {"length_field", length_field}, {"decimal", decimal},
                {"hexadecimal", hexadecimal},   {"checksum", checksum},
                {"haystack", haystack},         {"long_input", long_input},
                {"real_range", real_range},     {"wide_magic", wide_magic},
                {"nested_sums", nested_sums},   {"nested_frames", nested_frames},
                {"hashed_words", hashed_words}, {"deep_calls", deep_calls},
                {"table_walk", table_walk},     {"masked_magic", masked_magic},
                {"other_key", other_key},       {"many_records", many_records},
                {"dotted_name", dotted_name},   {"once_behind_sum", once_behind_sum}};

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
