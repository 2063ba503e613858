#!/bin/bash
# Fuzzes the same programs with this build of Beagle and with another, and prints the table of docs/mutation.md.
# It takes up where an interrupted run stopped.
#
# Usage: BENCH_BEFORE=BUILD bench/walls.sh [PROGRAM...]     (default: the groups walls and judging)
# BENCH_SECONDS (180) and BENCH_TRIALS (3) set its length, and BENCH_RESULTS its folder.
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"
# shellcheck source=bench/judge.sh
. "$BENCH_SOURCE/judge.sh"

[[ -x ${BENCH_BEFORE:-}/bin/afl-fuzz ]] || die 'Set BENCH_BEFORE to the build folder of the commit to compare with.'
SECONDS_EACH=${BENCH_SECONDS:-180}
RESULTS=$(realpath -m "${BENCH_RESULTS:-$BENCH_WORK/results/walls}")
declare -A BUILDS=([now]=$BENCH_BEAGLE [before]=$(realpath "$BENCH_BEFORE"))

flavour_of() { if programs_in judging | grep -x "$1" >/dev/null; then echo bugs-beagle; else echo beagle; fi; }

# trial PROGRAM SIDE NUMBER CORE: writes its edges, by a replay of its queue, and its bugs other than hangs.
trial() (
  local result=$RESULTS/$1-$2-$3 target scratch
  [[ ! -s $result ]] || return 0
  mapfile -t target < <(command_of "$(flavour_of "$1")" "$1")
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  make_writable "$scratch"
  cd "$scratch"
  local run=(taskset -c "$4" "${UNPRIVILEGED[@]}" env -i PATH="$PATH" HOME="$scratch" AFL_SANITIZERS=none AFL_NO_AFFINITY=1)
  timeout -k 10 $((SECONDS_EACH + 10)) "${run[@]}" "${BUILDS[$2]}/bin/afl-fuzz" -i "$(seeds_of "$1")" -o out -s "$3" \
    -V "$SECONDS_EACH" -- "${target[@]}" </dev/null >"$result.log" 2>&1 || (($? == 124))
  cp out/fuzzer_stats "$result.stats"
  "${run[@]}" "$BENCH_BEAGLE/bin/afl-showmap" -q -C -t 1000 -i out/queue -o map -- "${target[@]}" </dev/null
  echo "$(wc -l <map)" "$(grep -s '"kind":' out/bugs.json | grep -vc '"hang"')" >"$result"
)

# median PROGRAM SIDE COLUMN
median() {
  cat "$RESULTS/$1-$2"-*[0-9] | cut -d ' ' -f "$3" | sort -g | awk '{ at[NR] = $1 } END { print at[int((NR + 1) / 2)] }'
}

programs=("$@")
((${#programs[@]})) || mapfile -t programs < <(programs_in walls && programs_in judging)
for program in "${programs[@]}"; do "$BENCH_SOURCE/build.sh" "$(flavour_of "$program")" "$program" >&2; done
mkdir -p "$RESULTS"

# The two sides of a trial run at once, and change cores from one trial to the next.
for number in $(seq "${BENCH_TRIALS:-3}"); do
  for program in "${programs[@]}"; do
    trial "$program" before "$number" $((number % 2)) &
    trial "$program" now "$number" $((1 - number % 2))
    wait $!
  done
done

echo '| Program | Edges | Before | Ratio | Bugs | Before |'
echo '|---|--:|--:|--:|--:|--:|'
for program in "${programs[@]}"; do
  echo "$program" "$(for column in 1 2; do for side in now before; do median "$program" "$side" "$column"; done; done | xargs)"
done | awk '
  { sum += log($2 / $3); now += $4; before += $5; printf "| %s | %d | %d | %.2f | %d | %d |\n", $1, $2, $3, $2 / $3, $4, $5 }
  END { printf "| All | | | %.2f | %d | %d |\n", exp(sum / NR), now, before }'
