#!/bin/bash
# Fetches and builds the benchmark programs, and makes their seeds.
#
#   bench/build.sh [FLAVOUR...] [PROGRAM...]     (default: all of each, except the judging set's)
#
# It does only what is missing. After a change to Beagle's runtime, driver or wrapper that is a relink, and
# after a change to the pass a rebuild. The judging set is also rebuilt after a change to the wrapper, since
# checking builds are made from what it recorded. programs.sh has the programs, the flavours and the folders.
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"
# shellcheck source=bench/packages.sh
. "$BENCH_SOURCE/packages.sh"

require_tools() {
  local tool missing=()
  for tool in cmake:cmake ed:ed flex:flex bison:bison dpkg-source:dpkg-dev cjpeg:libjpeg-turbo-progs \
    "$BENCH_AFLPP/afl-clang-fast:afl++"; do
    command -v "${tool%:*}" >/dev/null || missing+=("${tool##*:}")
  done
  [[ -e /usr/include/zlib.h ]] || missing+=(zlib1g-dev)
  ((${#missing[@]} == 0)) || die "The benchmark needs more packages: apt-get install ${missing[*]}"
}

# Every flavour that is fuzzed gets exactly -O2: AFL_DONT_OPTIMIZE stops the wrappers from adding flags of their
# own. The judges get -O0, so that no fault is optimised away.
use_flavour() {
  local driver flags=-O2
  # What the wrappers do by themselves in a sanitizer build.
  local by_hand='-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -Wp,-U_FORTIFY_SOURCE'
  case $1 in
    beagle* | neutral) BENCH_CC=$BENCH_BEAGLE/bin/afl-cc BENCH_CXX=$BENCH_BEAGLE/bin/afl-c++ ;;
    aflpp* | bugs-aflpp*) BENCH_CC=$BENCH_AFLPP/afl-clang-fast BENCH_CXX=$BENCH_AFLPP/afl-clang-fast++ ;;
    libfuzzer) BENCH_CC=clang BENCH_CXX=clang++ flags+=' -fsanitize=fuzzer-no-link' ;;
    libfuzzer-asan) BENCH_CC=clang BENCH_CXX=clang++ flags+=" $by_hand -fsanitize=address,fuzzer-no-link" ;;
    bugs-beagle*) BENCH_CC=$BENCH_BEAGLE/bin/afl-cc BENCH_CXX=$BENCH_BEAGLE/bin/afl-c++ flags+=' -g' ;;
    bugs-libfuzzer) BENCH_CC=clang BENCH_CXX=clang++ flags+=" $by_hand -fsanitize=address,fuzzer-no-link" ;;
    judge-*)
      BENCH_CC=clang BENCH_CXX=clang++
      # The two checks left out need clang's C++ runtime, and sfconvert is linked as a C program.
      flags="-O0 -gline-tables-only $by_hand -fsanitize=${1#judge-} -fsanitize-recover=all -fno-sanitize=vptr,function"
      ;;
  esac
  command -v "$BENCH_CC" >/dev/null || die "There is no $BENCH_CC. Run 'make' first."
  if [[ $1 == *-asan ]]; then export AFL_USE_ASAN=1; else unset AFL_USE_ASAN; fi
  if [[ $1 == *-cmplog ]]; then export AFL_LLVM_CMPLOG=1; else unset AFL_LLVM_CMPLOG; fi
  export BENCH_FLAVOUR=$1 BENCH_CC BENCH_CXX
  OBJECTS=$BENCH_WORK/build/$1
  # Checkouts with different passes can then share the work folder.
  [[ $1 != *beagle* ]] || OBJECTS+=-$(compile_key | cut -c1-8)
  export BENCH_LINKS=$OBJECTS/links CC=$OBJECTS/cc CXX=$OBJECTS/c++
  export CFLAGS=$flags CXXFLAGS=$flags AFL_DONT_OPTIMIZE=1 AFL_QUIET=1 ASAN_OPTIONS=detect_leaks=0
  export MAKEFLAGS=-j${BENCH_JOBS:-$(nproc)}
  mkdir -p "$BENCH_LINKS" "$BENCH_BIN/$1"
  for driver in "$CC" "$CXX"; do
    install "$BENCH_SOURCE/compile.sh" "$driver.$$"
    mv "$driver.$$" "$driver"
  done
}

checksum() { cat "$@" | sha256sum; }

# What the objects depend on. The pass is known by its source, which is the same in every checkout.
compile_key() {
  if [[ $BENCH_FLAVOUR == beagle* ]]; then
    checksum "$BENCH_SOURCE"/../llvm_mode/pass/*
  elif [[ $BENCH_FLAVOUR == bugs-beagle* ]]; then
    checksum "$BENCH_CC" "$BENCH_BEAGLE"/lib/beagle/beagle-{pass,recorder}.so
  elif [[ $BENCH_FLAVOUR == neutral ]]; then
    "$BENCH_CC" --version | checksum - "$BENCH_SOURCE/compile.sh"
  else
    checksum "$(command -v "$BENCH_CC")"
  fi
}

link_key() {
  compile_key
  if [[ $BENCH_FLAVOUR == beagle* || $BENCH_FLAVOUR == neutral ]]; then
    checksum "$BENCH_CC" "$BENCH_BEAGLE"/lib/beagle/{beagle-rt.o,libAFLDriver.a}
  elif [[ $BENCH_FLAVOUR == bugs-beagle* ]]; then
    checksum "$BENCH_BEAGLE"/lib/beagle/*.[oa]
  fi
}

holds() { [[ -e $1 && $(<"$1") == "$2" ]]; }

build_package() {
  local folder=$OBJECTS/$1 key status
  key=$(compile_key)
  holds "$folder.done" "$key" && return
  echo "Building $1 ($BENCH_FLAVOUR)"
  if ! holds "$folder.started" "$key"; then
    rm -rf "$folder" "$folder.done"
    [[ $1 != tcpdump ]] || rm -rf "${folder%/*}/libpcap"
  fi
  mkdir -p "$folder"
  echo "$key" >"$folder.started"
  # Not inside a condition, where the shell would stop checking the recipe's commands.
  set +e
  (
    set -e
    cd "$folder"
    "build_$1"
  ) >"$folder.log" 2>&1
  status=$?
  set -e
  ((status == 0)) || die "$(tail -n 20 "$folder.log")" "Building $1 failed; the whole log is $folder.log."
  echo "$key" >"$folder.done"
}

# Repeats the link that the package's build system made.
link_program() {
  local output=$BENCH_BIN/$BENCH_FLAVOUR/$1 key link compiler=$BENCH_CC
  key=$(link_key)
  [[ -x $output ]] && holds "$output.key" "$key" && return
  echo "Linking $1 ($BENCH_FLAVOUR)"
  mapfile -d '' link <"$BENCH_LINKS/$1"
  [[ ${link[1]} == cc ]] || compiler=$BENCH_CXX
  (cd "${link[0]}" && "$compiler" "${link[@]:2}" -o "$output.new")
  mv "$output.new" "$output"
  echo "$key" >"$output.key"
}

flavours=()
programs=()
for word; do
  if [[ -n $(package_of "$word") ]]; then
    programs+=("$word")
  else
    programs_for "$word" >/dev/null
    flavours+=("$word")
  fi
done
((${#flavours[@]})) || flavours=(beagle aflpp aflpp-cmplog beagle-asan aflpp-asan libfuzzer neutral)

require_tools
for flavour in "${flavours[@]}"; do
  use_flavour "$flavour"
  for program in $(programs_for "$flavour"); do
    [[ ${#programs[@]} == 0 || " ${programs[*]} " == *" $program "* ]] || continue
    package=$(package_of "$program")
    # Two runs that share the work folder take turns at a package.
    exec {lock}>"$OBJECTS/$package.lock"
    flock "$lock"
    build_package "$package"
    link_program "$program"
    exec {lock}>&-
  done
done
"$BENCH_SOURCE/seeds.sh"
