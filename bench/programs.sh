# shellcheck shell=bash
# The one table of benchmark programs, and where their builds and seeds live. Other scripts source it.

BENCH_SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# Downloads, builds and seeds.
BENCH_WORK=$(realpath -m "${BENCH_WORK:-$BENCH_SOURCE/work}")
# The linked programs, as FLAVOUR/NAME. Checkouts that share BENCH_WORK keep their runtimes apart with this.
BENCH_BIN=$(realpath -m "${BENCH_BIN:-$BENCH_WORK/bin}")
# The build of Beagle to use.
BENCH_BEAGLE=$(realpath -m "${BENCH_BEAGLE:-$BENCH_SOURCE/../build}")
# Debian's AFL++ has commands with our names, so both sides are always called by path.
BENCH_AFLPP=${BENCH_AFLPP:-/usr/bin}
# Unless a row asks for checking builds, like builds are compared. The trials of bugs.sh inherit no variable.
export AFL_SANITIZERS=none

# Name, Debian source package, groups, seeds, arguments. The groups: nine (the papers' programs), asan (also
# built with AddressSanitizer), fork (by default also fuzzed with --exec fork), workers (the same for -j),
# writer (writes files, so it checks rewind and is not timed), harness, and swap, walls, options and servers
# (for the scripts of those names). The arguments are the DARWIN paper's,
# except that archives are listed, not extracted, and that output files are real ones. Without @@ a program
# reads stdin. Nothing is tuned on the group judging; those of it in msan call no library that MemorySanitizer
# cannot follow.
BENCH_TABLE='
readelf          binutils      nine,fork,workers      elf     -a @@
objdump          binutils      nine,fork              elf     -d @@
size             binutils      nine                   elf     @@
cxxfilt          binutils      nine,fork              symbols -t
jhead            jhead         nine,asan,fork,workers jpeg    @@
djpeg            libjpeg-turbo nine,asan              jpeg    @@
tcpdump          tcpdump       nine                   pcap    -nr @@
bsdtar           libarchive    nine                   tar     -tvf @@
yaml             yaml-cpp      nine,asan              yaml    @@
objcopy          binutils      writer                 elf     @@ copy.o
strip            binutils      writer                 elf     -o stripped.o @@
empty_harness    none          harness                symbols
demangle_harness binutils      harness,swap           symbols
yaml_harness     yaml-cpp      harness,swap           yaml
jpeg_harness     libjpeg-turbo harness,swap           jpeg
cjson_harness    cjson         swap                   cjson
libxml2_harness  libxml2       swap                   libxml2
lua              lua5.4        walls                  lua     @@
oggdec           libvorbis     walls                  ogg
oggdec_unsummed  libvorbis     walls                  ogg
tarlist          libarchive    walls                  tar     @@
tarlist_unsummed libarchive    walls                  tar     @@
markdown         discount      options                markdown
lighttpd         lighttpd      servers                http    -D -f lighttpd.conf
memcached        memcached     servers                cache   -l 127.0.0.1 -p 18211 -t 1 -L
coap-server      libcoap3      servers                coap    -A 127.0.0.1 -p 18211
sfconvert        audiofile     judging                audio   @@ converted.aiff format aiff
indent           indent        judging,msan           c       -npro -st @@
fig2dev          fig2dev       judging,msan           fig     -L svg @@
bc               bc            judging,msan           bc      -q
gif2rgb          giflib        judging,msan           gif     -1 -o picture.rgb @@
sndfile-info     libsndfile    judging,msan           audio   @@
modplug_harness  libmodplug    judging,msan           module
mxml_harness     mxml          judging,msan           xml
'

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Words to put before a command that runs a target.
UNPRIVILEGED=()
# shellcheck disable=SC2034 # For the scripts that source this.
((EUID != 0)) || UNPRIVILEGED=(setpriv --reuid="$(id -u nobody)" --regid="$(id -g nobody)" --clear-groups --no-new-privs)

# make_writable FOLDER...: makes folders that an unprivileged command can write in.
make_writable() {
  mkdir -p "$@"
  ((EUID != 0)) || chown nobody: "$@"
}

# programs_in GROUP: its programs, one a line.
programs_in() { awk -v group="$1" 'index("," $3 ",", "," group ",") { print $1 }' <<<"$BENCH_TABLE"; }

# package_of PROGRAM: its Debian source package. Prints nothing for an unknown program.
package_of() { awk -v name="$1" 'NF && $1 == name { print $2 }' <<<"$BENCH_TABLE"; }

# seeds_of PROGRAM: its seed folder.
seeds_of() { echo "$BENCH_WORK/seeds/$(awk -v name="$1" '$1 == name { print $4 }' <<<"$BENCH_TABLE")"; }

# command_of FLAVOUR PROGRAM: its command line, one word a line, for mapfile. Run it in a scratch folder.
command_of() {
  echo "$BENCH_BIN/$1/$2"
  awk -v name="$2" '$1 == name { for (i = 5; i <= NF; i++) print $i }' <<<"$BENCH_TABLE"
}

# plain_flavour FUZZER PROGRAM: the flavour of its build without sanitizers, for beagle or aflpp.
plain_flavour() { if grep -qx "$2" <<<"$(programs_in judging)"; then echo "bugs-$1"; else echo "$1"; fi; }

# programs_for FLAVOUR: the programs that are built in it.
programs_for() {
  case $1 in
    beagle) programs_in nine && programs_in writer && programs_in harness && programs_in walls && programs_in options && programs_in servers ;;
    neutral) programs_in nine && programs_in harness ;;
    aflpp | aflpp-cmplog) programs_in nine ;;
    beagle-asan | aflpp-asan) programs_in asan ;;
    libfuzzer) programs_in harness && programs_in swap ;;
    libfuzzer-asan) programs_in swap ;;
    bugs-beagle | bugs-beagle-asan | bugs-aflpp | bugs-aflpp-asan | bugs-aflpp-cmplog) programs_in judging ;;
    bugs-libfuzzer) programs_in judging | grep '_harness$' ;;
    judge-address | judge-undefined) programs_in judging ;;
    judge-memory) programs_in msan ;;
    *)
      die "There is no flavour '$1'. Choose from beagle, aflpp, aflpp-cmplog, beagle-asan, aflpp-asan, libfuzzer, libfuzzer-asan and neutral," \
        "or for the judging set from bugs-{beagle,beagle-asan,aflpp,aflpp-asan,aflpp-cmplog,libfuzzer} and judge-{address,undefined,memory}."
      ;;
  esac
}
