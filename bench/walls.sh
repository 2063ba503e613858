#!/bin/bash
# Fuzzes the same programs with this build of Beagle and with another, and prints a table. A reader of
# a summed format is held against itself without its checks instead. It takes up where an interrupted run stopped.
#
# Usage: BENCH_BEFORE=BUILD bench/walls.sh [PROGRAM...]     (default: the groups walls and judging)
# BENCH_SECONDS (180) and BENCH_TRIALS (3) set its length, and BENCH_RESULTS its folder.
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"
# shellcheck source=bench/trial.sh
. "$BENCH_SOURCE/trial.sh"

[[ -x ${BENCH_BEFORE:-}/bin/afl-fuzz ]] || die 'Set BENCH_BEFORE to the build folder of the commit to compare with.'
SECONDS_EACH=${BENCH_SECONDS:-180}
RESULTS=$(realpath -m "${BENCH_RESULTS:-$BENCH_WORK/results/walls}")
BEFORE=$(realpath "$BENCH_BEFORE")

rival_of() { programs_in walls | grep -x "$1_unsummed" || echo "$1"; }

# trial PROGRAM SIDE NUMBER CORE: writes its edges, by a replay of its queue, and its bugs other than hangs.
trial() (
  local result=$RESULTS/$1-$2-$3 target program=$1 build=$BENCH_BEAGLE
  [[ ! -s $result ]] || return 0
  [[ $2 == now ]] || program=$(rival_of "$1")
  [[ $2 == now || $program != "$1" ]] || build=$BEFORE
  mapfile -t target < <(command_of "$(plain_flavour beagle "$1")" "$program")
  enter_scratch "$4"
  campaign "$build" "$1" "$SECONDS_EACH" -s "$3" -- "${target[@]}" >"$result.log"
  cp out/fuzzer_stats "$result.stats"
  "${RUN[@]}" "$BENCH_BEAGLE/bin/afl-showmap" -q -C -t 1000 -i out/queue -o map -- "${target[@]}" </dev/null
  echo "$(wc -l <map)" "$(grep -s '"kind":' out/bugs.json | grep -vc '"hang"')" >"$result"
)

programs=("$@")
((${#programs[@]})) || mapfile -t programs < <(programs_in walls | grep -v _unsummed && programs_in judging)
for program in "${programs[@]}"; do
  "$BENCH_SOURCE/build.sh" "$(plain_flavour beagle "$program")" "$program" "$(rival_of "$program")" >&2
done
mkdir -p "$RESULTS"

# The two sides of a trial run at once, and change cores from one trial to the next.
for number in $(seq "${BENCH_TRIALS:-3}"); do
  for program in "${programs[@]}"; do
    trial "$program" before "$number" $((number % 2)) &
    trial "$program" now "$number" $((1 - number % 2))
    wait $!
  done
done

echo '| Program | Edges | Other side | Ratio | Bugs | Other side |'
echo '|---|--:|--:|--:|--:|--:|'
for program in "${programs[@]}"; do
  echo "$program" "$(for column in 1 2; do for side in now before; do median "$column" "$RESULTS/$program-$side"-*[0-9]; done; done | xargs)"
done | awk -v judged=" $(programs_in judging | xargs) " '
  { printf "| %s | %d | %d | %.2f | %d | %d |\n", $1, $2, $3, $2 / $3, $4, $5 }
  index(judged, " " $1 " ") { count++; sum += log($2 / $3); now += $4; before += $5 }
  END { if (count) printf "| The judging set | | | %.2f | %d | %d |\n", exp(sum / count), now, before }'
