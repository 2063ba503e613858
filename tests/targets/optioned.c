// A tool whose one bug needs a flag, a value and an input together. With -DBY_HAND it does without
// getopt_long().

#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int verbosity, width;
static volatile bool wraps, is_fancy;

static void take(int option, const char* value) {
  if (option == 'v') {
    ++verbosity;
  } else if (option == 'w') {
    wraps = true;
  } else if (option == 's') {
    if (strcmp(value, "fancy") == 0) is_fancy = true;
  } else if (option == 'n') {
    width = (int)strtol(value, NULL, 10);
  } else if (option == 'o') {
    if (fopen(value, "w") == NULL) exit(3);
  } else {
    exit(2);
  }
}

#ifdef BY_HAND
static int read_options(int argc, char** argv) {
  int next = 1;
  for (; next + 1 < argc && argv[next][0] == '-'; ++next) {
    if (strcmp(argv[next], "-verbose") == 0) {
      take('v', "");
    } else if (strcmp(argv[next], "-wrap") == 0) {
      take('w', "");
    } else if (strcmp(argv[next], "-style") == 0) {
      take('s', argv[++next]);
    } else {
      take('?', "");
    }
  }
  return next;
}
#else
static int read_options(int argc, char** argv) {
  static const struct option kLong[] = {
      {"wrap", no_argument, NULL, 'w'}, {"style", required_argument, NULL, 's'}, {NULL, 0, NULL, 0}};
  for (int option = 0; (option = getopt_long(argc, argv, "vn:o:", kLong, NULL)) != -1;) take(option, optarg);
  return optind;
}
#endif

int main(int argc, char** argv) {
  const int first = read_options(argc, argv);
  FILE* file = first == argc - 1 ? fopen(argv[first], "r") : NULL;
  char text[16] = "";
  if (file == NULL || fgets(text, sizeof text, file) == NULL) return 1;
  if (!wraps) return 0;
  if (verbosity > 0) puts("wrapping");
  if (!is_fancy) return 0;
  if (text[0] == '!') abort();
  return 0;
}
