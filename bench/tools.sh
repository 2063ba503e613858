#!/bin/bash
# Times afl-cmin and afl-tmin beside Debian's, on readelf: processor time with all descendants, as medians
# of three interleaved runs on one core.
#
# Usage: bench/tools.sh cmin CORPUS | tmin FILE     (after bench/build.sh beagle aflpp readelf)
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"

tool=afl-$1
input=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
declare -A folder=([beagle]=$(realpath "${BENCH_BEAGLE:-build}/bin") [aflpp]=/usr/bin)
core=$(taskset -pc $$ | grep -oE '[0-9]+$')

for _ in $(seq "${BENCH_ROUNDS:-3}"); do
  for flavour in beagle aflpp; do
    mapfile -t command < <(command_of "$flavour" readelf)
    rm -rf "${scratch:?}/$flavour"
    # AFL++'s afl-cmin looks for afl-showmap on PATH.
    (cd "$scratch" && AFL_ALLOW_TMP=1 PATH=${folder[$flavour]}:$PATH taskset -c "$core" \
      perf stat -x , -e task-clock -o clock "$tool" -i "$input" -o "$flavour" -- "${command[@]}" >log 2>&1) || die "$(tail "$scratch/log")"
    awk -F , '/task-clock/ { print $1 / 1000 }' "$scratch/clock" >>"$scratch/$flavour.times"
  done
done
for flavour in beagle aflpp; do
  printf '%-7s %s: %.2f s, %d files, %d bytes\n' "$flavour" "$tool" \
    "$(sort -g "$scratch/$flavour.times" | awk '{ time[NR] = $1 } END { print time[int((NR + 1) / 2)] }')" \
    "$(find "$scratch/$flavour" -type f | wc -l)" "$(find "$scratch/$flavour" -type f -exec cat {} + | wc -c)"
done
