#!/bin/bash
# Studies the default schedulers on the judging set with afl-compare, and prints the tables. The same command
# continues after an interruption.
#
# Usage: bench/schedulers.sh [PROGRAM...]
# BENCH_SECONDS (30), BENCH_TRIALS (8) and BENCH_LONG_SECONDS (900; 0 for none) set its length, and BENCH_RESULTS
# its folder.
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"
# shellcheck source=bench/trial.sh
. "$BENCH_SOURCE/trial.sh"

SECONDS_EACH=${BENCH_SECONDS:-30} TRIALS=${BENCH_TRIALS:-8} LONG_SECONDS=${BENCH_LONG_SECONDS:-900}
RESULTS=$(realpath -m "${BENCH_RESULTS:-$BENCH_WORK/results/schedulers}")
LONG_PROGRAMS=(fig2dev sndfile-info)
ENDS=(--config 'neither=--mutation-scheduler uniform --seed-scheduler afl' --config both)
BETWEEN=(--config 'darwin=--seed-scheduler afl' --config 'distance=--mutation-scheduler uniform'
  --config 'random=--mutation-scheduler random --seed-scheduler afl')
DECLARED=(both:neither darwin:neither distance:neither darwin:random)

# compare PROGRAM CORE FOLDER OPTION...
compare() (
  local target
  mapfile -t target < <(command_of bugs-beagle "$1")
  # Some write a file in every run, and would wait for a disk.
  TMPDIR=/dev/shm enter_scratch "$2"
  "${RUN[@]}" "$BENCH_BEAGLE/bin/afl-compare" -i "$(seeds_of "$1")" -o "$RESULTS/$3" -j 1 "${@:4}" -- "${target[@]}" \
    </dev/null >"$RESULTS/$3.log" 2>&1
)

# median_in FOLDER CONFIGURATION METRIC
median_in() { awk -F, -v name="$2" -v metric="$3" '$1 == name && $2 == metric { print $6 }' "$RESULTS/$1/summary.csv"; }

programs=("$@")
((${#programs[@]})) || mapfile -t programs < <(programs_in judging)
((LONG_SECONDS > 0)) || LONG_PROGRAMS=()
"$BENCH_SOURCE/build.sh" bugs-beagle "${programs[@]}" "${LONG_PROGRAMS[@]}" >&2
make_writable "$RESULTS"
tests=()
for pair in "${DECLARED[@]}"; do tests+=(--test "$pair"); done
cores=$(nproc) lanes=()
for ((core = 0; core < cores; core++)); do
  {
    for ((index = core; index < ${#programs[@]}; index += cores)); do
      compare "${programs[index]}" $core "${programs[index]}" -V "$SECONDS_EACH" -n "$TRIALS" "${ENDS[@]}" "${BETWEEN[@]}" "${tests[@]}"
    done
    for ((index = core; index < ${#LONG_PROGRAMS[@]}; index += cores)); do
      compare "${LONG_PROGRAMS[index]}" $core "${LONG_PROGRAMS[index]}-long" -V "$LONG_SECONDS" -n 1 "${ENDS[@]}"
    done
  } &
  lanes+=($!)
done
for lane in "${lanes[@]}"; do wait "$lane" || die "A comparison failed; its log is in $RESULTS."; done

echo "Medians of $TRIALS trials of $SECONDS_EACH s."
echo
echo '| Program | Edges with neither | Both | DARWIN alone | Distance alone | DARWIN against random | Bugs, both | Neither |'
echo '|---|--:|--:|--:|--:|--:|--:|--:|'
for program in "${programs[@]}"; do
  echo "$program $(median_in "$program" neither edges) $(median_in "$program" both bugs) $(median_in "$program" neither bugs)" \
    "$(for pair in "${DECLARED[@]}"; do
      awk -F, -v pair="$pair" '$1 == "edges" && $2 ":" $3 == pair { print $5 / $6, $10 }' "$RESULTS/$program/comparisons.csv"
    done | xargs)"
done | awk '
  { printf "| %s | %d", $1, $2; both += $3; neither += $4
    for (i = 5; i < NF; i += 2) { sum[i] += log($i); printf $(i + 1) < 0.05 ? " | **%.3f**" : " | %.3f", $i }
    print " | " $3 " | " $4 " |" }
  END { printf "| All | "; for (i = 5; i <= 11; i += 2) printf " | %.3f", exp(sum[i] / NR); print " | " both " | " neither " |" }'
for program in "${LONG_PROGRAMS[@]}"; do
  echo
  echo "One run of $LONG_SECONDS s on $program, with both and with neither:" \
    "$(median_in "$program-long" both edges) and $(median_in "$program-long" neither edges) edges," \
    "$(median_in "$program-long" both bugs) and $(median_in "$program-long" neither bugs) bugs."
done
