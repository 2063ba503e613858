/* A drawing interpreter with six planted bugs, for measuring time to bug. Each asks for another kind of
 * mutation, so that no one operator serves for all. Each traps in a function of its own, and so counts as one
 * bug.
 *
 * The input, on stdin, is "DRAW" and then commands: a letter and its operands. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PLANTED(name) \
  __attribute__((noinline, optnone)) static void name(void) { __builtin_trap(); }

PLANTED(area_overflow)  /* Two boundary values. */
PLANTED(legacy_font)    /* A chain of three exact bytes. */
PLANTED(long_label)     /* Growth. */
PLANTED(deep_groups)    /* Repetition. */
PLANTED(freed_brush)    /* The order of commands. */
PLANTED(point_past_end) /* Small arithmetic on a wide number. */

typedef struct {
  const uint8_t* at;
  const uint8_t* end;
  unsigned depth;
  unsigned points;
  enum { kNoBrush, kBrush, kDashedBrush, kFreedDashedBrush } brush;
} Drawing;

/* Keeps the compiler from merging the branches that give a fuzzer its foothold. */
static volatile unsigned painted;

static uint32_t take(Drawing* drawing, int bytes) {
  uint32_t value = 0;
  for (int i = 0; i < bytes && drawing->at < drawing->end; i++) value |= (uint32_t)*drawing->at++ << (8 * i);
  return value;
}

static void canvas(Drawing* drawing) {
  const uint32_t width = take(drawing, 2);
  const uint32_t height = take(drawing, 2);
  if (width != 0x7FFF) return;
  painted++;
  if (height == 0x8000) area_overflow();
}

static void font(Drawing* drawing) {
  const uint32_t tag = take(drawing, 3);
  if ((tag & 0xFF) != 'o') return;
  painted++;
  if ((tag >> 8 & 0xFF) != 'l') return;
  painted++;
  if (tag >> 16 == 'd') legacy_font();
}

static void label(Drawing* drawing) {
  unsigned length = 0;
  for (; drawing->at < drawing->end && *drawing->at >= 'a' && *drawing->at <= 'z'; drawing->at++) length++;
  if (length > 150 && take(drawing, 1) == ';') long_label();
}

static void polygon(Drawing* drawing) {
  const uint32_t count = take(drawing, 4);
  const uint32_t last = take(drawing, 4);
  if (count < 70000 || count > 80000) return;
  drawing->points += count;
  if (last == count && drawing->depth == 2) point_past_end();
}

static void stroke(Drawing* drawing) {
  if (drawing->brush == kNoBrush) return;
  painted++;
  if (drawing->brush == kFreedDashedBrush && drawing->points > 0 && drawing->depth == 1) freed_brush();
}

/* Returns 0 at a syntax error. */
static int command(Drawing* drawing) {
  switch (take(drawing, 1)) {
    case 'C':
      canvas(drawing);
      return 1;
    case 'F':
      font(drawing);
      return 1;
    case 'L':
      label(drawing);
      return 1;
    case 'P':
      polygon(drawing);
      return 1;
    case 'S':
      stroke(drawing);
      return 1;
    case 'B':
      drawing->brush = take(drawing, 1) == '-' ? kDashedBrush : kBrush;
      return 1;
    case 'X':
      drawing->brush = drawing->brush == kDashedBrush ? kFreedDashedBrush : kNoBrush;
      return 1;
    case '(':
      if (take(drawing, 1) != 'g') return 0;
      if (++drawing->depth > 24) deep_groups();
      return 1;
    case ')':
      return drawing->depth-- > 0;
    case ';':
      return 1;
    default:
      return 0;
  }
}

int main(void) {
  static uint8_t input[4096];
  const size_t size = fread(input, 1, sizeof input, stdin);
  if (size < 4 || memcmp(input, "DRAW", 4) != 0) return 1;
  Drawing drawing = {.at = input + 4, .end = input + size};
  while (drawing.at < drawing.end) {
    if (!command(&drawing)) return 1;
  }
  return 0;
}
