#!/bin/bash
# Fuzzes programs with and without --fuzz-options, then with and without --sandbox, and prints a table. It fails
# if a campaign changed a file beside its output folder. It takes up where an interrupted run stopped.
#
# Usage: bench/options.sh [PROGRAM...]
# BENCH_SECONDS (60) and BENCH_TRIALS (3) set its length, and BENCH_RESULTS its folder.
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"
# shellcheck source=bench/trial.sh
. "$BENCH_SOURCE/trial.sh"

SECONDS_EACH=${BENCH_SECONDS:-60}
RESULTS=$(realpath -m "${BENCH_RESULTS:-$BENCH_WORK/results/options}")
# Only what makes each read its input.
declare -A ARGUMENTS=([readelf]=@@ [objdump]=@@ [jhead]=@@ [bsdtar]='-t -f @@' [markdown]='')
# readelf and objdump do nothing without an action, so the side that cannot choose one is given the usual one.
declare -A ACTIONS=([readelf]=-a [objdump]=-d)

# What the fuzzing user could have changed nearby.
surroundings() { find . "$(seeds_of "$1")" -mindepth 1 -path ./out -prune -o -printf '%p %m %s %T@\n' | sort; }

# trial PROGRAM SIDE NUMBER CORE [OPTION...]: writes its edges and its runs a second.
trial() (
  local result=$RESULTS/$1-$2-$3 arguments before action=${ACTIONS[$1]:-}
  [[ ! -s $result ]] || return 0
  [[ $2 != options ]] || action=
  read -ra arguments <<<"$action ${ARGUMENTS[$1]}"
  enter_scratch "$4"
  "${RUN[@]}" cp -r "$(seeds_of "$1")" bystanders
  before=$(surroundings "$1")
  campaign "$BENCH_BEAGLE" "$1" "$SECONDS_EACH" --no-triage -s "$3" "${@:5}" -- "$BENCH_BIN/beagle/$1" "${arguments[@]}" >"$result.log"
  [[ $(surroundings "$1") == "$before" ]] || die "$1 changed a file outside its folders."
  echo "$(statistic edges_found) $(statistic execs_per_sec)" >"$result"
)

programs=("$@")
((${#programs[@]})) || programs=(readelf objdump jhead bsdtar markdown)
"$BENCH_SOURCE/build.sh" beagle "${programs[@]}" >&2
mkdir -p "$RESULTS"

# The two sides of a trial run at once, and change cores from one trial to the next.
for number in $(seq "${BENCH_TRIALS:-3}"); do
  for program in "${programs[@]}"; do
    trial "$program" plain "$number" $((number % 2)) &
    trial "$program" options "$number" $((1 - number % 2)) --fuzz-options
    wait $!
    # With equal runs these two make the same inputs.
    trial "$program" free "$number" $((number % 2)) -E 100000 &
    trial "$program" confined "$number" $((1 - number % 2)) -E 100000 --sandbox
    wait $!
  done
done

echo '| Program | Edges | Without | Ratio | Ratio of runs | The same for --sandbox alone |'
echo '|---|--:|--:|--:|--:|--:|'
for program in "${programs[@]}"; do
  echo "$program" "$(for cell in 1:options 1:plain 2:options 2:plain 2:confined 2:free; do
    median "${cell%:*}" "$RESULTS/$program-${cell#*:}"-*[0-9]
  done | xargs)"
done | awk '
  { for (i = 2; i <= 6; i += 2) sum[i] += log($i / $(i + 1))
    printf "| %s | %d | %d | %.2f | %.2f | %.2f |\n", $1, $2, $3, $2 / $3, $4 / $5, $6 / $7 }
  END { printf "| All | | | %.2f | %.2f | %.2f |\n", exp(sum[2] / NR), exp(sum[4] / NR), exp(sum[6] / NR) }'
