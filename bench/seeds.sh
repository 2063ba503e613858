#!/bin/bash
# Makes the benchmark's seeds: a few small, valid files of each format, the same on every run.
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"
# shellcheck source=bench/judging_seeds.sh
. "$BENCH_SOURCE/judging_seeds.sh"

# bytes HEX...: writes the bytes that the digits spell.
bytes() { printf '%b' "$(printf '%s' "$@" | sed 's/../\\x&/g')"; }

make_elf() {
  local source='int total = 3; static char name[8];
    int add(int step) { name[step & 7] = 1; return total += step; }
    const char* greet(void) { return add(2) > 4 ? "hello" : name; }'
  clang -O1 -fno-ident -c -xc - -o object.o <<<"$source"
  clang -O1 -fno-ident -fPIC -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro -xc - -o library.so <<<"$source"
}

make_symbols() {
  echo _Z3addii >function
  echo _ZNKSt6vectorIiSaIiEE4sizeEv >method
  echo _ZN4pack4dropIJidPKcEEEvDpOT_ >template
}

picture() {
  local x y
  printf 'P3 16 16 255\n'
  for y in {0..15}; do
    for x in {0..15}; do echo $((x * 16)) $((y * 16)) $(((x ^ y) * 16)); done
  done
}

make_jpeg() {
  picture | cjpeg -progressive >progressive.jpg
  {
    bytes ffd8 ffe1 0064 457869660000 4d4d002a00000008 # Exif, big-endian
    bytes 0003 010f000200000004 43616d00 0112000300000001 00010000 8769000400000001 00000032 00000000
    bytes 0002 829a000500000001 00000050 8827000300000001 00640000 00000000 00000001 0000003c 00000000
    picture | cjpeg -optimize | tail -c +3
  } >exif.jpg
}

# capture HEX...: a pcap file of one Ethernet frame, given from its type field on.
capture() {
  local frame length
  frame=$(printf '%s' 020000000002 020000000001 "$@")
  length=$(printf '%02x000000' $((${#frame} / 2)))
  bytes d4c3b2a1 02000400 00000000 00000000 ffff0000 01000000 00000060 00000000 "$length" "$length" "$frame"
}

make_pcap() {
  capture 0806 0001080006040001 020000000001 c0000201 000000000000 c0000202 >arp.pcap
  capture 0800 450000390001000040110000 c0000201 c0000202 c000003500250000 \
    123401000001000000000000 076578616d706c6503636f6d00 00010001 >dns.pcap
  capture 0800 450000300002400040060000 c0000201 c0000202 c0010050 00000001 00000000 7002ffff00000000 \
    020405b401010402 >tcp.pcap
  capture 86dd 6000000000083a40 20010db8000000000000000000000001 20010db8000000000000000000000002 \
    8000000000010001 >ping6.pcap
}

make_tar() {
  local format
  mkdir folder
  echo hello >folder/file
  ln -s file folder/link
  for format in gnu ustar; do
    tar --format=$format --sort=name --mtime=@0 --owner=0 --group=0 --mode=755 -b 1 -cf $format.tar folder
  done
  rm -r folder
}

make_yaml() {
  printf '%s\n' 'name: beagle' 'legs: 4' 'tricks:' '  - sit' '  - "roll over"' 'note: |' '  Good dog.' >block.yaml
  printf '%s\n' '---' '{base: &b [1, 2.5, ~], copy: *b, tag: !!str yes} # flow' >flow.yaml
}

# Four switches for the harness come first, and a NUL last.
make_cjson() { printf '0110{"name":"beagle","legs":4,"tricks":["sit",2.5,null,true]}\0' >object; }

# The parser's options, then the document's name and text, each ended by a backslash and a newline.
make_libxml2() {
  printf '\0\0\0\0%s\\\n%s\\\n' main.xml '<?xml version="1.0"?><dog legs="4"><!-- good --><trick>sit &amp; stay</trick></dog>' >document
}

make_lua() {
  printf '%s\n' 'local function add(a, b) return a + b end' 'print(add(1, 2.5), string.upper("dog"))' >function.lua
  printf '%s\n' 'local t = {1, 2, legs = 4}' 'for i = 1, #t do t[i] = t[i] * 2 end' >table.lua
}

# A few hundredths of a second, by libvorbis's own example, whose serial number would come from the clock.
make_ogg() {
  local src=$BENCH_WORK/src
  mkdir ogg
  printf '#include <stdint.h>\n' >ogg/config_types.h
  printf 'typedef %s_t ogg_%s_t;\n' {,u}int{16,32,64}{,} >>ogg/config_types.h
  find "$src/libvorbis/lib" -maxdepth 1 -name '*.c' ! -name psytune.c ! -name tone.c ! -name barkmel.c -print0 |
    xargs -0 clang -w -include stdlib.h '-Dsrand(seed)=' -I. -I"$src"/{libogg/include,libvorbis/include,libvorbis/lib} \
      "$src"/libogg/src/{framing,bitwise}.c "$src/libvorbis/examples/encoder_example.c" -lm -o ogg/encode
  { printf '  data      ' && seq 1000; } | ogg/encode >tone.ogg 2>/dev/null
  rm -r ogg
}

make_markdown() { printf '%s\n' '# Dogs' '' 'A *good* [dog](home).' '' '    sit();' >page.md; }

make_http() {
  printf '%s\r\n' 'GET /index.html HTTP/1.1' 'Host: a' '' '~~next~~' 'POST /?a=b HTTP/1.1' 'Host: a' 'Content-Length: 2' '' hi >requests
}

make_cache() { printf '%s\r\n' 'set dog 0 0 2' 42 '~~next~~' 'get dog' '~~next~~' 'incr dog 1' >commands; }

make_coap() { printf '\x40\x01\x00\x01\xb4time~~next~~\n\x41\x03\x00\x02\x07\xbcexample_data\xffbone' >requests; }

mkdir -p "$BENCH_WORK/seeds"
for format in elf symbols jpeg pcap tar yaml cjson libxml2 lua ogg markdown http cache coap audio c fig bc gif module xml; do
  [[ -d $BENCH_WORK/seeds/$format ]] && continue
  [[ $format != ogg || -d $BENCH_WORK/src/libvorbis ]] || continue
  staging=$(mktemp -d "$BENCH_WORK/seeds/.XXXXXX")
  (cd "$staging" && "make_$format")
  chmod -R a+rX "$staging"
  mv -T "$staging" "$BENCH_WORK/seeds/$format"
done
