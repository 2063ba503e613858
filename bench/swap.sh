#!/bin/bash
# Links the same objects with libFuzzer and with libBeagleFuzzer.a, fuzzes both by one command line, and prints
# the table of docs/benchmarks.md. It takes up where an interrupted run stopped.
#
# Usage: bench/swap.sh [FLAVOUR/PROGRAM...]     (default: the group swap, in libfuzzer and libfuzzer-asan)
# BENCH_SECONDS (30) and BENCH_TRIALS (3) set its length, and BENCH_RESULTS its folder.
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"

SECONDS_EACH=${BENCH_SECONDS:-30}
RESULTS=$(realpath -m "${BENCH_RESULTS:-$BENCH_WORK/results/swap}")
read -ra ENGINES <<<"${BENCH_ENGINES:-beagle libfuzzer value-profile}"

# relink FLAVOUR PROGRAM: repeats its link, with the one flag changed.
relink() {
  local link words=() word compiler=clang
  mapfile -d '' link <"$BENCH_WORK/build/$1/links/$2"
  [[ ${link[1]} == cc ]] || compiler=clang++
  for word in "${link[@]:2}"; do
    [[ $word != -fsanitize=fuzzer ]] || word=$BENCH_BEAGLE/lib/beagle/libBeagleFuzzer.a
    words+=("$word")
  done
  mkdir -p "$RESULTS/$1/$2"
  (cd "${link[0]}" && "$compiler" "${words[@]}" -o "$RESULTS/$1/$2/harness")
}

# trial FLAVOUR/PROGRAM ENGINE NUMBER CORE: writes its runs and edges. Both engines stop at each fault, and are
# started again on their corpus. libFuzzer's build without a sanitizer counts the edges of every corpus.
trial() (
  local result=$RESULTS/$1/$2-$3 program=${1#*/} command=("$BENCH_BIN/$1") scratch end start=0 left
  [[ ! -s $result ]] || return 0
  [[ $2 != beagle ]] || command=("$RESULTS/$1/harness")
  [[ $2 != value-profile ]] || command+=(-use_value_profile=1)
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch"
  mkdir corpus
  end=$((${EPOCHREALTIME/./} + SECONDS_EACH * 1000000))
  while left=$(((end - ${EPOCHREALTIME/./} + 500000) / 1000000)) && ((left > 0)); do
    # libFuzzer goes on until a second past -max_total_time, so both are interrupted instead.
    timeout -s INT "$left" taskset -c "$4" "${command[@]}" -seed=$(($3 * 1000 + start++)) -timeout=5 \
      -print_final_stats=1 -close_fd_mask=1 corpus "$(seeds_of "$program")" >>log 2>&1 || true
  done
  cp log "$result.log"
  "$BENCH_BIN/libfuzzer/$program" -runs=0 -timeout=60 corpus "$(seeds_of "$program")" >judged 2>&1 ||
    die "The corpus of $1 by $2 does not replay: $(tail -n 3 judged)"
  echo "$(awk '/^stat::number_of_executed_units/ { runs += $2 } END { print runs }' log)" \
    "$(awk '$2 == "DONE" { print $4 }' judged)" >"$result"
)

# median FLAVOUR/PROGRAM ENGINE COLUMN
median() {
  cat "$RESULTS/$1/$2"-*[0-9] | cut -d ' ' -f "$3" | sort -g | awk '{ at[NR] = $1 } END { print at[int((NR + 1) / 2)] }'
}

rows=("$@")
if ((${#rows[@]} == 0)); then
  for flavour in libfuzzer libfuzzer-asan; do
    for program in $(programs_in swap); do rows+=("$flavour/$program"); done
  done
fi
for row in "${rows[@]}"; do
  "$BENCH_SOURCE/build.sh" "${row%/*}" "${row#*/}" >&2
  relink "${row%/*}" "${row#*/}"
done

# Each core takes whole rows, so that the engines of a row meet the same machine.
read -ra cores <<<"${BENCH_CORES:-$(seq -s ' ' 0 $(($(nproc) - 1)))}"
lanes=()
for lane in "${!cores[@]}"; do
  for number in $(seq "${BENCH_TRIALS:-3}"); do
    for ((row = lane; row < ${#rows[@]}; row += ${#cores[@]})); do
      for engine in "${ENGINES[@]}"; do trial "${rows[row]}" "$engine" "$number" "${cores[lane]}"; done
    done
  done &
  lanes+=($!)
done
for lane in "${lanes[@]}"; do wait "$lane"; done

echo '| Harness | Sanitizer | Runs a second | libFuzzer | With value profile | Ratio | Edges | libFuzzer | With value profile | Ratio |'
echo '|---|---|--:|--:|--:|--:|--:|--:|--:|--:|'
for row in "${rows[@]}"; do
  echo "${row#*/}" "$([[ $row == *-asan/* ]] && echo address || echo none)" \
    "$(for column in 1 2; do for engine in beagle libfuzzer value-profile; do median "$row" "$engine" "$column"; done; done | xargs)"
done | awk -v seconds="$SECONDS_EACH" '
  function better(a, b) { return a > b ? a : b }
  {
    runs = $3 / better($4, $5); edges = $6 / better($7, $8); all_runs += log(runs); all_edges += log(edges)
    sub(/_harness/, "", $1)
    printf "| %s | %s | %d | %d | %d | %.2f | %d | %d | %d | %.2f |\n", $1, $2, $3 / seconds, $4 / seconds, $5 / seconds, runs, $6, $7, $8, edges
  }
  END { printf "| Geometric mean | | | | | %.2f | | | | %.2f |\n", exp(all_runs / NR), exp(all_edges / NR) }'
