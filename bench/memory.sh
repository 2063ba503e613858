#!/bin/bash
# Runs one long campaign, and prints a table of its memory as the corpus grows.
#
#   make bench-memory ARGS='[PROGRAM [SECONDS]]'     (default: readelf for 1200)
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"

readonly SAMPLES=10

descendants() {
  local child
  for child in $(pgrep -P "$1"); do
    echo "$child"
    descendants "$child"
  done
}

# megabytes PID...: their proportional set size, which counts a page that they share once.
megabytes() {
  local pid
  for pid; do cat "/proc/$pid/smaps_rollup" 2>/dev/null || true; done |
    awk '$1 == "Pss:" { sum += $2 } END { printf "%.1f", sum / 1024 }'
}

sample() {
  local others
  mapfile -t others < <(descendants "$fuzzer")
  printf '| %s | %s | %s | %s |\n' "$1" \
    "$(find out/queue -maxdepth 1 -type f -printf '%s\n' | awk '{ sum += $1 } END { printf "%d | %.1f", NR, sum / 2^20 }')" \
    "$(megabytes "$fuzzer")" "$(megabytes "${others[@]}")"
}

main() {
  local program=${1:-readelf} seconds=${2:-1200} seeds target index step
  [[ -n $(package_of "$program") ]] || die "There is no program '$program'. bench/programs.sh lists them."
  [[ $seconds =~ ^[1-9][0-9]+$ ]] || die "The campaign needs a whole number of seconds, $SAMPLES or more."
  scratch=$(mktemp -d) fuzzer=
  trap '[[ -z $fuzzer ]] || kill "$fuzzer" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
  cp -a "$BENCH_BEAGLE"/{bin,lib} "$scratch"
  export BENCH_BEAGLE=$scratch BENCH_BIN=$scratch/programs
  "$BENCH_SOURCE/build.sh" beagle "$program" >&2

  seeds=$(seeds_of "$program")
  mapfile -t target < <(command_of beagle "$program")
  cd "$scratch"
  bin/afl-fuzz -i "$seeds" -o out -s 1 -- "${target[@]}" >log 2>&1 &
  fuzzer=$!
  printf '%s\n' "| Seconds on $program | Queue entries | Queue, MB | Fuzzer, MB | Target's processes, MB |" '|---|---|---|---|---|'
  step=$((seconds / SAMPLES))
  for ((index = 1; index <= SAMPLES; index++)); do
    sleep $step
    kill -0 "$fuzzer" 2>/dev/null || die "$(tail -n 5 log)" "The campaign ended early."
    sample $((step * index))
  done
}

main "$@"
