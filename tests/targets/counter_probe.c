// Stands in for the runtime, to show what the pass counts. It calls subject() on each argument, and prints
// a line for each: the result, the ticks, then every counter.

#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct module {
  uint32_t version;
  uint32_t edge_count;
  uint64_t id;
  uint8_t* counters;
  uint64_t* ticks;
};

static uint8_t counters[4096];
static uint32_t edge_count;
static uint64_t ticks;

int subject(const char* input);

void __beagle_register_module(struct module* module) {
  module->counters = counters + edge_count;
  module->ticks = &ticks;
  edge_count += module->edge_count;
}

static void report(int result) {
  printf("%d %llu", result, (unsigned long long)ticks);
  for (uint32_t edge = 0; edge < edge_count; ++edge) printf(" %d", counters[edge]);
  printf("\n");
  memset(counters, 0, sizeof counters);
  ticks = 0;
}

// The calls after the first report the iteration that has just ended.
int __afl_persistent_loop(unsigned limit) {
  static unsigned calls;
  if (calls == 0) memset(counters, 0, sizeof counters);
  if (calls != 0) report(0);
  return calls++ < limit;
}

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) report(subject(argv[index]));
  return 0;
}
