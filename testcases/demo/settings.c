// The program that `make demo` fuzzes: it reads a settings file and prints each value. It has two bugs, left
// in on purpose, which the seeds come nowhere near. One crashes it, and the other goes unnoticed.
//
//   [section]            # a comment
//   name = 42
//   name = "text, with \n, \t, \" and \u{41} escapes"
//   name = (1, "two", (3))

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMaxDepth = 8, kMaxLine = 256, kMaxSection = 16 };

static int line_number;
static char* section;

static void fail(const char* problem) {
  fprintf(stderr, "line %d: %s\n", line_number, problem);
  exit(1);
}

static const char* skip_blanks(const char* text) { return text + strspn(text, " \t\r\n"); }

// Each read_ function prints what it reads, and returns the text that follows.

static const char* read_name(const char* text) {
  if (!isalpha((unsigned char)*text)) fail("expected a name");
  while (isalnum((unsigned char)*text) || *text == '_') putchar(*text++);
  return skip_blanks(text);
}

static const char* read_number(const char* text) {
  char* end = NULL;
  printf("%ld", strtol(text, &end, 0));
  if (end == text) fail("expected a value");
  return end;
}

static const char* read_escape(const char* text) {
  switch (*text) {
    case 'n':
    case 't':
      putchar(' ');
      return text + 1;
    case '"':
    case '\\':
      putchar(*text);
      return text + 1;
    case 'u':
      if (text[1] != '{') fail("expected a brace");
      printf("U+%04lX", strtoul(text + 2, NULL, 16));
      return strchr(text, '}') + 1;  // A bug: there may be no closing brace.
    default:
      fail("unknown escape");
      return text;
  }
}

static const char* read_string(const char* text) {
  while (*text != '"') {
    if (*text == '\0') fail("the string never ends");
    if (*text == '\\') {
      text = read_escape(text + 1);
    } else {
      putchar(*text++);
    }
  }
  return text + 1;
}

static const char* read_value(const char* text, int depth) {
  text = skip_blanks(text);
  if (*text == '"') return skip_blanks(read_string(text + 1));
  if (*text != '(') return skip_blanks(read_number(text));
  if (depth == kMaxDepth) fail("lists nest too deeply");
  do {
    putchar(*text);
    text = read_value(text + 1, depth + 1);
  } while (*text == ',');
  if (*text != ')') fail("the list never ends");
  putchar(')');
  return skip_blanks(text + 1);
}

static const char* read_section(const char* text) {
  const size_t length = strcspn(text, "]");
  if (text[length] != ']') fail("expected ']'");
  if (length > kMaxSection) fail("the section's name is too long");
  if (section == NULL && (section = malloc(kMaxSection)) == NULL) fail("out of memory");
  memcpy(section, text, length);
  section[length] = '\0';  // A bug: the longest name leaves no room for this.
  printf("%s:\n", section);
  return skip_blanks(text + length + 1);
}

static const char* read_entry(const char* text) {
  if (*text == '[') return read_section(text + 1);
  text = read_name(text);
  if (*text != '=') fail("expected '='");
  fputs(" is ", stdout);
  text = read_value(text + 1, 0);
  putchar('\n');
  return text;
}

int main(int argc, char** argv) {
  FILE* file = argc > 1 ? fopen(argv[1], "r") : stdin;
  if (file == NULL) {
    perror(argv[1]);
    return 1;
  }
  for (char line[kMaxLine]; fgets(line, sizeof line, file) != NULL;) {
    ++line_number;
    const char* text = skip_blanks(line);
    if (*text != '#' && *text != '\0') text = read_entry(text);
    if (*text != '#' && *text != '\0') fail("unexpected text at the end");
  }
  return 0;
}
