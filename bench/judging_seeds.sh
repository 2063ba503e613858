# shellcheck shell=bash
# The judging set's seeds, for seeds.sh: small, valid files written from each format's description.

zeros() { head -c "$1" /dev/zero; }

# padded LENGTH TEXT
padded() { printf '%s' "$2" && zeros $(($1 - ${#2})); }

# little WIDTH NUMBER...: each in WIDTH bytes, the lowest first.
little() {
  local number shift
  for number in "${@:2}"; do
    for ((shift = 0; shift < $1 * 8; shift += 8)); do bytes "$(printf %02x $((number >> shift & 255)))"; done
  done
}

# big WIDTH NUMBER...: the highest first.
big() {
  local number
  for number in "${@:2}"; do bytes "$(printf '%0*x' $(($1 * 2)) "$number")"; done
}

# sawtooth LENGTH
sawtooth() {
  local i
  for ((i = 0; i < $1; i++)); do little 1 $((i * 8)); done
}

# wave FORMAT BYTES_PER_SECOND BLOCK BITS EXTENSION_HEX BLOCK_HEADER_HEX: mono, at 8 kHz, with 32 bytes of sound.
wave() {
  local extension=$((${#5} / 2))
  printf RIFF && little 4 $((68 + extension))
  printf 'WAVEfmt ' && little 4 $((16 + extension)) && little 2 "$1" 1 && little 4 8000 "$2" && little 2 "$3" "$4"
  bytes "$5"
  printf data && little 4 32 && bytes "$6" && sawtooth $((32 - ${#6} / 2))
}

make_audio() {
  wave 1 16000 2 16 '' '' >pcm.wav
  wave 17 4491 32 4 02003900 00000000 >ima-adpcm.wav
  wave 2 4923 32 4 20003400070000010000000200ff00000000c0004000f0000000cc0130ff880118ff 00100000000000 >ms-adpcm.wav
  {
    printf FORM && big 4 78 && printf AIFFCOMM && big 4 18 && big 2 1 && big 4 16 && big 2 16
    bytes 400bfa00000000000000 # 8000, in 80 bits
    printf SSND && big 4 40 0 0 && sawtooth 32
  } >pcm.aiff
  { printf .snd && big 4 24 32 1 8000 1 && sawtooth 32; } >mu-law.au
  {
    printf caff && big 2 1 0 && printf desc && big 8 32 && bytes 40bf400000000000
    printf lpcm && big 4 0 2 1 1 16 && printf data && big 8 36 && big 4 0 && sawtooth 32
  } >pcm.caf
}

make_c() {
  cat >function.c <<'END'
#include <stdio.h>
/* Counts the words
 * of a line. */
static int count(const char *s, int n) {
  int words = 0; // so far
  for (int i = 0; i < n; i++) {
    switch (s[i]) { case ' ': words++; break; default: continue; }
  }
  do { n--; } while (n > 0 && !s[n]);
  if (words) return words; else return printf("none\n") ? -1 : 0;
}
END
  cat >types.c <<'END'
#define TWICE(x) \
  ((x) * 2)
#if defined A
typedef struct point { int x, y : 4; } point;
#else
enum colour { RED = 0x1, BLUE };
#endif
double table[] = { 1.5e3, 2 }, (*pick)(void);
END
}

make_fig() {
  local header=('#FIG 3.2' Landscape Center Metric A4 100.00 Single -2 '1200 2')
  printf '%s\n' "${header[@]}" '0 32 #336699' \
    '2 1 0 1 32 7 50 -1 -1 0.000 0 0 -1 1 0 3' ' 1 1 1.00 60.00 120.00' ' 0 0 600 300 900 0' \
    '1 3 1 2 0 4 50 -1 20 4.000 1 0.0000 600 600 300 300 600 600 900 600' \
    '4 0 0 50 -1 0 12 0.0000 4 135 450 100 900 Hello\001' >shapes.fig
  printf '%s\n' "${header[@]}" '# Curves' '6 0 0 1200 1200' \
    '5 1 0 1 0 7 50 -1 -1 0.000 0 0 0 0 600.000 600.000 300 600 600 300 900 600' \
    '3 0 0 1 0 7 50 -1 41 0.000 0 0 0 3' ' 0 0 600 900 1200 0' ' 0.000 1.000 0.000' -6 >curves.fig
}

make_bc() {
  printf '%s\n' 'scale = 5; x = 2 ^ 10 / 3' 'sqrt(x) % 7; length(x)' 'obase = 16; ibase = 8; -17.4 * x' >sums.bc
  printf '%s\n' 'define f(n, a[]) { auto i; /* sums */' '  for (i = 0; i < n; i++) a[i] += i' \
    '  if (n <= 1 || !i) return (1) else return (n * f(n - 1, a[])) }' \
    'while (k++ < 2) print "f: ", f(4, t[]), "\n"' >function.bc
}

# Both pictures are 2 by 2, in four colours.
make_gif() {
  local colours=000000ff000000ff00ffffff pixels=020344a8b100
  bytes 474946383761 0200 0200 91 00 00 $colours 2c 0000 0000 0200 0200 00 $pixels 3b >plain.gif
  bytes 474946383961 0200 0200 91 00 00 $colours 21f9 04 01 0a00 00 00 21fe 02 6869 00 \
    2c 0000 0000 0200 0200 c1 $colours $pixels 3b >extended.gif
}

make_module() {
  {
    padded 20 tune && padded 22 saw && big 2 16 64 0 16 && zeros 900
    little 1 1 127 && zeros 128 && printf M.K. && bytes 01ac1c20 && zeros 1020 && sawtooth 32
  } >protracker.mod
  {
    padded 28 tune && bytes 1a10 0000 && little 2 2 1 1 0 0x1320 2 && printf SCRM && little 1 64 6 125 176 && zeros 12
    bytes 0008 "$(printf 'ff%.0s' {1..30})" 00ff && little 2 7 12 && zeros 10
    bytes 01 && padded 13 saw && little 2 17 && little 4 32 0 32 && little 1 64 0 0 1 && little 4 8363 && zeros 40
    printf SCRS && little 2 72 && bytes e0 4001 20 0401 && zeros 72 && sawtooth 32
  } >screamtracker.s3m
  {
    printf 'Extended Module: ' && padded 20 tune && bytes 1a && padded 20 seeds && little 2 0x104 && little 4 276
    little 2 1 0 2 1 1 1 6 125 && zeros 256
    little 4 9 && bytes 00 && little 2 2 8 && bytes 3101400c20 808080
    little 4 263 && padded 23 saw && little 2 1 && little 4 40 && zeros 230
    little 4 32 0 32 && little 1 64 0 1 128 0 0 && padded 22 saw && sawtooth 32
  } >fasttracker.xm
  {
    printf MThd && big 4 6 && big 2 0 1 96 && printf MTrk && big 4 22
    bytes 00ff510307a120 00c000 00903c40 60803c00 00ff2f00
  } >note.mid
  printf '%s\n' X:1 T:Scale M:4/4 L:1/8 Q:1/4=120 K:G '|: "G"GABc d2 (3efg | [ce]2 ^f>g z4 :|' >scale.abc
}

make_xml() {
  printf '%s\n' '<?xml version="1.0" encoding="utf-8"?>' '<!DOCTYPE pack>' \
    "<pack size=\"2\" kind='hound'><!-- dogs --><dog name=\"Rex &amp; co\">sits &#233; &#x41; &lt;</dog>" \
    '<dog/><![CDATA[ <raw> ]]><?note text?></pack>' >document.xml
  echo '<a><b c="d">one two</b></a>' >small.xml
}
