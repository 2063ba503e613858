#!/bin/bash
# Counts the bugs that Beagle, AFL++ and libFuzzer find in the judging set, and prints the tables of docs/benchmarks.md.
set -euo pipefail
# shellcheck source=bench/suite.sh
. "$(dirname "$0")/suite.sh"
# shellcheck source=bench/judge.sh
. "$BENCH_SOURCE/judge.sh"
# shellcheck source=bench/bug_trials.sh
. "$BENCH_SOURCE/bug_trials.sh"
# shellcheck source=bench/bug_tables.sh
. "$BENCH_SOURCE/bug_tables.sh"

GOAL=bench-bugs TRIALS=5 TRIAL_SECONDS=60
ALL_ROWS=(beagle beagle-none beagle-asan aflpp libfuzzer)
LONG_SECONDS=900 LONG_PROGRAMS=(sfconvert modplug_harness)

bugs_usage() {
  cat <<END
Usage: make $GOAL ARGS='[OPTION]...'

  --fuzzers A,B   from: ${ALL_ROWS[*]} (default: all)
  --programs A,B  from: $(programs_in judging | xargs) (default: all)
  --trials N      trials of each fuzzer (default: $TRIALS)
  --seconds N     the length of a trial (default: $TRIAL_SECONDS)
  --cores A,B     spread the trials over these cores; each stays on one (default: the last core)
  --results DIR   where to keep Beagle's trials, and a copy of the build that they are run with
                  (default: a folder in $BENCH_WORK/results named after the build)
  --tables        run nothing, and print the tables of the trials that are complete

Without --programs, --trials and --seconds, one trial of $LONG_SECONDS s follows on: ${LONG_PROGRAMS[*]}.
The same command continues an interrupted run, and one with more trials adds to it. The peers' trials are kept in
$BENCH_WORK/results/$GOAL-peers, and serve every build of Beagle.
END
}

# Takes this suite's own options, and leaves the others to parse_options.
parse_bugs_options() {
  local others=() program fuzzer
  while (($#)); do
    case $1 in
      -h | --help) bugs_usage && exit ;;
      --tables) only_tables=true && shift && continue ;;
      --fuzzers) IFS=, read -ra rows <<<"${2-}" ;;
      --programs | --trials | --seconds) others+=("$1" "${2-}") long_trials=false ;;
      --cores | --results) others+=("$1" "${2-}") ;;
      *) die "There is no option '$1'." "$(bugs_usage)" ;;
    esac
    shift 2 || die "$1 needs a value."
  done
  ((${#rows[@]})) || die "--fuzzers needs at least one entry."
  for fuzzer in "${rows[@]}"; do
    among "$fuzzer" "${ALL_ROWS[@]}" || die "There is no fuzzer '$fuzzer'. Choose from: ${ALL_ROWS[*]}."
  done
  parse_options "${others[@]}"
  if ((${#programs[@]} == 0)) || among all "${programs[@]}"; then mapfile -t programs < <(programs_in judging); fi
  for program in "${programs[@]}"; do
    grep -qx "$program" <<<"$(programs_in judging)" || die "$program is not in the judging set: $(programs_in judging | xargs)."
  done
}

digest() { cat "$@" | sha256sum | cut -c1-10; }

keep_build() {
  [[ -d $RESULTS/beagle ]] && return
  mkdir -p "$RESULTS/beagle.new"
  cp -a "$BENCH_BEAGLE"/{bin,include,lib} "$RESULTS/beagle.new"
  mv "$RESULTS"/beagle{.new,}
}

build_all() {
  local fuzzer flavours
  for fuzzer in "${rows[@]}"; do
    mapfile -t flavours < <(flavours_of "$fuzzer")
    BENCH_BIN=$([[ $fuzzer == beagle* ]] && echo "$BENCH_BIN" || echo "$BENCH_WORK/bin") \
      "$BENCH_SOURCE/build.sh" "${flavours[@]}" "${programs[@]}"
  done
  ! among beagle "${rows[@]}" || make_checking_builds "${programs[@]}"
  BENCH_BIN=$BENCH_WORK/bin "$BENCH_SOURCE/build.sh" judge-{address,undefined,memory} "${programs[@]}"
}

# trials_of FUZZER PROGRAM: the folder of their trials, which are SECONDSs/NUMBER in it. A peer's is named after
# what it is given, so that other seeds, arguments or builds start afresh.
trials_of() {
  local build
  build=$BENCH_WORK/bin/$(flavours_of "$1" | sed -n 1p)/$2
  if [[ $1 == beagle* ]]; then
    echo "$RESULTS/trials/$1/$2"
  elif [[ -e $build ]]; then
    echo "$BENCH_WORK/results/$GOAL-peers/$1/$2-$(command_of peer "$2" | sed 1d | digest - "$build" "$(seeds_of "$2")"/*)"
  fi
}

# plan SECONDS TRIALS PROGRAM...: a line for each trial. No fuzzer or program gets ahead of another by more than one.
plan() {
  local number program fuzzer
  for ((number = 1; number <= $2; number++)); do
    for program in "${@:3}"; do
      for fuzzer in "${rows[@]}"; do
        [[ $fuzzer == libfuzzer && $program != *_harness ]] || echo "$fuzzer $program $1 $number"
      done
    done
  done
}

# folder_of FUZZER PROGRAM SECONDS NUMBER
folder_of() { echo "$(trials_of "$1" "$2")/$3s/$4"; }

# take_trials CORE: runs on that core the trials that no other worker has, of this run or of one beside it.
take_trials() {
  local line trial folder lock
  taskset -pc "$1" "$BASHPID" >/dev/null
  # Lets the present trial end what it started.
  trap 'exit 1' TERM
  for line in "${planned[@]}"; do
    read -ra trial <<<"$line"
    folder=$(folder_of "${trial[@]}")
    mkdir -p "$folder"
    exec {lock}>"$folder/lock"
    if flock -n "$lock" && [[ ! -e $folder/figures ]] && mkdir "$SCRATCH/$line" 2>/dev/null; then
      echo "Trial ${trial[3]} of ${trial[2]} s: ${trial[0]} on ${trial[1]}" >&2
      # Not inside a condition, where the shell would stop checking the trial's commands.
      set +e
      (
        set -e
        cd "$folder"
        run_trial "${trial[@]}"
      ) {lock}>&-
      set -e
    fi
    exec {lock}>&-
  done
}

check_trials() {
  local line trial status=0
  for line in "${planned[@]}"; do
    read -ra trial <<<"$line"
    [[ -e $(folder_of "${trial[@]}")/figures ]] && continue
    echo "This trial is not complete: $(folder_of "${trial[@]}")" >&2
    status=1
  done
  return $status
}

rows=("${ALL_ROWS[@]}") programs=() RESULTS='' only_tables=false long_trials=true
cores=("$(taskset -pc $$ | grep -o '[0-9]*$')")
parse_bugs_options "$@"
export LC_ALL=C
umask 022
if [[ ! -d $RESULTS/beagle || -z $RESULTS ]]; then
  [[ -x $BENCH_BEAGLE/bin/afl-fuzz ]] || die "There is no $BENCH_BEAGLE/bin/afl-fuzz. Run 'make $GOAL'."
fi
RESULTS=$(realpath -m "${RESULTS:-$BENCH_WORK/results/$GOAL-$(digest "$BENCH_BEAGLE"/{bin,lib/beagle}/*)}")
mapfile -t lengths < <(printf '%s\n' "$TRIAL_SECONDS" $LONG_SECONDS | uniq)
if $only_tables; then
  print_tables "${lengths[@]}"
  exit
fi

for tool in jq:jq llvm-symbolizer:llvm; do
  command -v "${tool%:*}" >/dev/null || die "The benchmark needs another package: apt-get install ${tool#*:}"
done
mkdir -p "$BENCH_WORK" "$RESULTS"
for folder in "$BENCH_WORK" "$RESULTS" "$BENCH_SOURCE/targets"; do
  "${UNPRIVILEGED[@]}" test -x "$folder" ||
    die "The targets run as nobody, who cannot read $folder. Put it where all can, or run this as another user than root."
done
keep_build
export BENCH_BEAGLE=$RESULTS/beagle BENCH_BIN=$RESULTS/programs
build_all >&2
mapfile -t planned < <(
  plan "$TRIAL_SECONDS" "$TRIALS" "${programs[@]}"
  ! $long_trials || plan $LONG_SECONDS 1 "${LONG_PROGRAMS[@]}"
)
run_workers take_trials
print_tables "${lengths[@]}" | tee "$RESULTS/tables.md"
echo "The results are in $RESULTS." >&2
check_trials
