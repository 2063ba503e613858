// Failures that go through one function, and uses of one bad pointer. The first byte of standard input
// chooses the place, and the second the caller.
#include <sys/mman.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#define APART __attribute__((noinline))
#define STOP() std::abort()

static volatile int sink;

APART void complain(const char* why) {
  std::puts(why);  // No return.
  std::abort();
}
APART void give_in(const char* why) { complain(why); }
APART void reject(int code) {
  if (code == 1) {
    throw std::range_error{"one"};
  } else {
    throw std::runtime_error{"other"};
  }
}
APART void insist(bool ok) {
  if (!ok) std::abort();
}
APART void halt() { STOP(); }
static inline __attribute__((always_inline)) void refuse(int code) { throw code; }

APART int measure(int size) {
  assert(size < 100);
  if (size == 98) std::abort();
  if (size == 99) throw size;
  return size + sink;
}

struct Record {
  volatile char head[4096], body[4096], tail[4096];
};

/// Of three pages, the first `good` can be written.
APART Record* record_with(int good) {
  void* const pages = mmap(nullptr, sizeof(Record), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, 4096UL * good, PROT_WRITE);
  return static_cast<Record*>(pages);
}

APART void fill(Record* record) {
  record->head[0] = 1;
  record->body[0] = 2;
  // A comment is no branch.
  record->tail[0] = 3;
}

APART void fill_one(Record* record, int which) {
  if (which == 0) record->head[0] = 1;
  if (which == 1) record->body[0] = 2;
}

APART void fill_both(Record* first, Record* second) {
  first->head[0] = 1;
  second->head[0] = 2;
}

#define CALLER(name, number)                          \
  APART int name(int place) {                         \
    if (place == 'c') complain(#name);                \
    if (place == 'g') give_in(#name);                 \
    if (place == 'r') reject(2);                      \
    if (place == 'i') insist(sink != 0);              \
    if (place == 'h') halt();                         \
    if (place == 'n') refuse(number);                 \
    if (place == 'x') return measure(100) + (number); \
    if (place == 'y') return measure(98) + (number);  \
    if (place == 'z') return measure(99) + (number);  \
    return number;                                    \
  }
CALLER(parse_head, 1)
CALLER(parse_body, 2)

int main() {
  const int place = std::getchar();
  const int number = std::getchar() - '0';
  if (place == 'w') fill(record_with(number));
  if (place == 'v') fill_one(record_with(0), number);
  if (place == 'u') fill_both(record_with(number), record_with(0));
  sink = number == 0 ? parse_head(place) : parse_body(place);
}
