#!/bin/bash
# Measures the code that Beagle, AFL++ and libFuzzer reach, and prints the tables of docs/benchmarks.md.
set -euo pipefail
# shellcheck source=bench/suite.sh
. "$(dirname "$0")/suite.sh"

GOAL=bench-coverage TRIALS=5 TRIAL_SECONDS=60
ALL_ROWS=(time runs harness)

programs_of_row() {
  if [[ $1 == harness ]]; then programs_in harness | grep -vx empty_harness; else programs_in nine; fi
}

flavours_of_row() {
  if [[ $1 == harness ]]; then echo beagle libfuzzer neutral; else echo beagle aflpp aflpp-cmplog neutral; fi
}

prepare() { :; }

beagle_line() {
  local target
  mapfile -t target < <(command_of beagle "$1")
  echo "$(shell_line "$BENCH_BEAGLE/bin/afl-fuzz") --no-triage $2 -- $(shell_line "${target[@]}")"
}

cmplog_line() { aflpp_line aflpp "$1" "$2 -c $(shell_line "$BENCH_BIN/aflpp-cmplog/$1")"; }

# libFuzzer stops at each finding, so it is started again on its corpus until afl-compare interrupts it.
# shellcheck disable=SC2016 # The variables are the line's own.
libfuzzer_line() {
  printf '%s' 'mkdir {out}/queue; seed={seed}000; until ' "$(shell_line "$BENCH_BIN/libfuzzer/$1")" \
    '-seed=$seed -timeout=1 -artifact_prefix={out}/ {out}/queue {seeds}; ' \
    'do ls {out}/*-* >/dev/null || exit; seed=$((seed + 1)); done'
}

# contest ROW PROGRAM PEER_COMMAND BEAGLE_COMMAND BUDGET...: prints both medians, A12 and p.
contest() {
  local judge folder=$RESULTS/$1/$2
  mapfile -t judge < <(command_of neutral "$2")
  "$BENCH_BEAGLE/bin/afl-compare" -i "$(seeds_of "$2")" -o "$folder" "${@:5}" -n "$TRIALS" -j 1 \
    --command "peer=$3" --command "beagle=$4" --test beagle:peer -- "${judge[@]}" >&2
  ! grep -q '^[^,]*,edges,[^,]*,0,' "$folder/summary.csv" || die "A trial reached no code in ${judge[0]}."
  awk -F, '$1 == "edges" { print $2 == "beagle" ? $5 " " $6 " " $8 : $6 " " $5 " " (1 - $8), $9 }' \
    "$folder/comparisons.csv"
}

readonly TIMED='-i {seeds} -o {out} -s {seed} -V {seconds}'

row_time() { contest time "$1" "$(cmplog_line "$1" "$TIMED")" "$(beagle_line "$1" "$TIMED")" -V "$TRIAL_SECONDS"; }
row_harness() { contest harness "$1" "$(libfuzzer_line "$1")" "$(beagle_line "$1" "$TIMED")" -V "$TRIAL_SECONDS"; }

# rerun_line PROGRAM SIDE: hands in the output of the time row's trial with the same seed.
rerun_line() {
  local trials=$RESULTS/time/$1/trials/$2
  echo "cp -al ${trials@Q}/{seed}/out/. {out} # {runs}"
}

# Both fuzzers record the run that made each find, so the timed trials serve again, cut to the fewest runs
# that any of them made. That number follows the other figures.
row_runs() {
  local runs figures
  row_time "$1" >/dev/null
  runs=$(sed 1d "$RESULTS/time/$1/trials.csv" | cut -d, -f8 | sort -n | sed -n 1p)
  figures=$(contest runs "$1" "$(rerun_line "$1" peer)" "$(rerun_line "$1" beagle)" -E "$runs")
  echo "$figures $runs"
}

# edge_table TITLE PEER
edge_table() {
  awk '
    { printf "%s\t%.0f\t%.0f\t%.2f×\t%.2f\t%.3f\n", $1 (NF > 5 ? ", " $6 " runs" : ""), $2, $3, $2 / $3, $4, $5 }
    { sum += log($2 / $3) }
    END { if (NR > 1) printf "**Geometric mean**\t\t\t**%.2f×**\t\t\n", exp(sum / NR) }' |
    table "$1" Program 'Beagle, edges' "$2, edges" Ratio A12 p
}

print_tables() {
  describe_machine
  figures time | edge_table 'Equal time' AFL++
  figures runs | edge_table 'Equal runs' AFL++
  figures harness | edge_table Harnesses libFuzzer
}

run_suite "$@"
