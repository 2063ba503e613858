# shellcheck shell=bash
# What speed.sh and coverage.sh share: their options, and measuring each row once on a copy of the build.
#
# A suite sets GOAL, ALL_ROWS, TRIALS and TRIAL_SECONDS, and calls run_suite. It defines programs_of_row,
# flavours_of_row, prepare, print_tables, and for each row a row_ function. That takes a program, runs in a
# scratch folder on one core, keeps its files in RESULTS/ROW, and prints the figures for the tables. Those
# in SOLO_ROWS come last, one at a time, and have every core. bugs.sh, whose unit is a trial and not a row,
# borrows the options, the workers and the Markdown.

SOLO_ROWS=()

# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"

among() {
  local word
  for word in "${@:2}"; do [[ $word != "$1" ]] || return 0; done
  return 1
}

# shell_line WORD...: the words, quoted for sh.
shell_line() { printf '%s ' "${@@Q}"; }

# aflpp_line FLAVOUR PROGRAM OPTION...: AFL++ with its input file on tmpfs. Its other variables only waive
# checks of the machine's settings. The options are shell text.
aflpp_line() {
  local target
  mapfile -t target < <(command_of "$1" "$2")
  mkdir -p "$AFL_INPUTS/$2"
  # Left for the line's own shell to expand: a continued run has another folder, and must give the same line.
  # After a harness AFL++ leaves its input file, and will not start beside one.
  printf '%s' "rm -f \"\$AFL_INPUTS\"/$2/.cur_input && exec env AFL_TMPDIR=\"\$AFL_INPUTS\"/$2 "
  shell_line AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
    AFL_NO_AFFINITY=1 AFL_NO_UI=1 "$BENCH_AFLPP/afl-fuzz"
  echo "${*:3} -- $(shell_line "${target[@]}")"
}

# figures ROW: each line of its figures, after the name of the program.
figures() {
  local program
  for program in $(programs_of_row "$1"); do
    [[ ! -e $RESULTS/figures/$1.$program ]] || sed "s/^/$program /" "$RESULTS/figures/$1.$program"
  done
}

# table TITLE COLUMN...: stdin's lines as rows, their cells separated by tabs. Nothing if there are none.
table() {
  local body
  body=$(sed 's/\t/ | /g; s/^/| /; s/$/ |/')
  [[ -n $body ]] || return 0
  printf '\n### %s\n\n|' "$1"
  printf ' %s |' "${@:2}"
  printf '\n|'
  printf -- '---|%.0s' "${@:2}"
  printf '\n%s\n' "$body"
}

describe_hardware() {
  printf '%s, Linux %s, clang %s, AFL++ %s.\n' \
    "$(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo)" "$(uname -r | cut -d. -f1,2)" "$(clang -dumpversion)" \
    "$("$BENCH_AFLPP/afl-fuzz" -h | grep -m1 -oP 'afl-fuzz\+\+\K[0-9.a-z]+')"
}

describe_machine() { describe_hardware && echo "Medians of $TRIALS trials of $TRIAL_SECONDS s."; }

usage() {
  cat <<END
Usage: make $GOAL ARGS='[OPTION]...'

  --rows A,B      from: ${ALL_ROWS[*]} (default: all)
  --programs A,B  from the table in bench/programs.sh, or all (default: each row's usual ones)
  --trials N      trials of each fuzzer (default: $TRIALS)
  --seconds N     the length of a trial (default: $TRIAL_SECONDS)
  --cores A,B     spread the programs over these cores; each stays on one (default: the last core)
  --results DIR   where to keep the results, and a copy of the build that they are measured with
                  (default: a folder in $BENCH_WORK/results named after the build and the trials)

The same command continues an interrupted run.
END
}

parse_options() {
  local word
  while (($#)); do
    case $1 in
      --rows) IFS=, read -ra rows <<<"${2-}" ;;
      --programs) IFS=, read -ra programs <<<"${2-}" ;;
      --cores) IFS=, read -ra cores <<<"${2-}" ;;
      --trials) TRIALS=${2-} ;;
      --seconds) TRIAL_SECONDS=${2-} ;;
      --results) RESULTS=${2-} ;;
      -h | --help) usage && exit ;;
      *) die "There is no option '$1'." "$(usage)" ;;
    esac
    shift 2 || die "$1 needs a value."
  done
  [[ $TRIALS,$TRIAL_SECONDS =~ ^[1-9][0-9]*,[1-9][0-9]*$ ]] || die "--trials and --seconds take a number from 1 up."
  ((${#rows[@]} && ${#cores[@]})) || die "--rows and --cores each need at least one entry."
  for word in "${rows[@]}"; do
    among "$word" "${ALL_ROWS[@]}" || die "There is no row '$word'. Choose from: ${ALL_ROWS[*]}."
  done
  for word in "${programs[@]}"; do
    [[ $word == all || -n $(package_of "$word") ]] || die "There is no program '$word'. bench/programs.sh lists them."
  done
  for word in "${cores[@]}"; do taskset -c "$word" true || die "Core '$word' is not available."; done
}

# Measuring a copy lets work on the tree go on, and keeps a continued run on the build that it began with.
copy_build() {
  local build settings="${TRIALS}x${TRIAL_SECONDS}s"
  [[ -x $BENCH_BEAGLE/bench/replay ]] || die "$BENCH_BEAGLE lacks the benchmark's tools. Run 'make $GOAL'."
  build=$(cat "$BENCH_BEAGLE"/{bin,lib/beagle}/* "$BENCH_BEAGLE"/bench/replay | sha256sum)
  RESULTS=$(realpath -m "${RESULTS:-$BENCH_WORK/results/$GOAL-${build:0:10}-$settings}")
  if [[ ! -e $RESULTS/settings ]]; then
    mkdir -p "$RESULTS"/{beagle,figures}
    cp -a "$BENCH_BEAGLE"/{bin,include,lib,bench} "$RESULTS/beagle"
    echo "$settings" >"$RESULTS/settings"
  fi
  [[ $(<"$RESULTS/settings") == "$settings" ]] ||
    die "$RESULTS holds trials of $(<"$RESULTS/settings"). Give the same --trials and --seconds, or another --results."
}

# chosen ROW: the programs to measure in it, one a line.
chosen() {
  local program
  among "$1" "${rows[@]}" || return 0
  for program in $(programs_of_row "$1"); do
    if ((${#programs[@]} == 0)); then
      ! among "$1" fork workers || grep -qx "$program" <<<"$(programs_in "$1")" || continue
    elif ! among all "${programs[@]}"; then
      among "$program" "${programs[@]}" || continue
    fi
    echo "$program"
  done
}

wanted() { grep -qx "$2" <<<"$(chosen "$1")"; }

# make_checking_builds PROGRAM...: before the trials, like the peers' builds. Leaves each one's CPU seconds in
# PROGRAM.making.
make_checking_builds() {
  local program file TIMEFORMAT='%U %S'
  for program; do
    file=$BENCH_BIN/$(plain_flavour beagle "$program")/$program
    [[ ! $file.making -nt $file ]] || continue
    echo "Making the checking builds of $program"
    { time XDG_CACHE_HOME=$RESULTS/cache "$BENCH_BEAGLE/bin/afl-cc" --checking-builds "$file" 2>&3; } 3>&2 2>"$file.making.new"
    chmod -R a+rX "$file.checks"
    mv "$file.making"{.new,}
  done
}

build_programs() {
  local row words flavours
  for row in "${rows[@]}"; do
    mapfile -t words < <(chosen "$row")
    read -ra flavours <<<"$(flavours_of_row "$row")"
    ((${#words[@]} && ${#flavours[@]})) || continue
    "$BENCH_SOURCE/build.sh" "${flavours[@]}" "${words[@]}" >&2
    [[ $row != checked ]] || make_checking_builds "${words[@]}" >&2
  done
}

# measure ROW PROGRAM: keeps the row's figures, unless an earlier run has.
measure() {
  local figures=$RESULTS/figures/$1.$2 scratch
  [[ -e $figures ]] && return
  echo "Measuring $1: $2" >&2
  scratch=$(mktemp -d "$SCRATCH/XXXXXX")
  mkdir -p "$RESULTS/$1"
  # Not inside a condition, where the shell would stop checking the row's commands.
  set +e
  (
    set -e
    cd "$scratch"
    "row_$1" "$2"
  ) >"$figures.new" 2>"$RESULTS/$1/$2.log"
  # shellcheck disable=SC2181
  if (($? == 0)); then mv "$figures.new" "$figures"; else tail -n 5 "$RESULTS/$1/$2.log" >&2; fi
  set -e
  rm -rf "$scratch" "$figures.new"
}

# work CORE: takes programs that no other worker has, and measures all of each one's rows on that core.
work() {
  local program row
  taskset -pc "$1" "$BASHPID" >/dev/null
  for program in $(for row in "${ALL_ROWS[@]}"; do chosen "$row"; done); do
    mkdir "$SCRATCH/taken-$program" 2>/dev/null || continue
    for row in "${ALL_ROWS[@]}"; do
      if ! among "$row" "${SOLO_ROWS[@]}" && wanted "$row" "$program"; then measure "$row" "$program"; fi
    done
  done
}

work_alone() {
  local program row
  for row in "${SOLO_ROWS[@]}"; do
    for program in $(chosen "$row"); do measure "$row" "$program"; done
  done
}

# run_workers WORK [LAST]: calls WORK CORE for all cores at once, and then LAST. With job control each worker has
# a process group, through which an interrupt reaches all that it started.
run_workers() {
  local core workers=()
  SCRATCH=$(mktemp -d)
  AFL_INPUTS=$(mktemp -d -p /dev/shm)
  chmod a+x "$SCRATCH" "$AFL_INPUTS" # A fuzzer may run as another user.
  export AFL_INPUTS
  trap 'rm -rf "$SCRATCH" "$AFL_INPUTS"' EXIT
  trap 'kill -- "${workers[@]/#/-}" 2>/dev/null; wait; die "Stopped. The same command continues."' INT TERM HUP
  set -m
  for core in "${cores[@]}"; do
    "$1" "$core" </dev/null &
    workers+=($!)
  done
  set +m
  wait
  (($# > 1)) || return 0
  set -m
  "$2" </dev/null &
  workers=($!)
  set +m
  wait
}

check_complete() {
  local row program status=0
  for row in "${rows[@]}"; do
    for program in $(chosen "$row"); do
      [[ -e $RESULTS/figures/$row.$program ]] && continue
      echo "Failed to measure $row on $program: see $RESULTS/$row/$program.log" >&2
      status=1
    done
  done
  return $status
}

run_suite() {
  rows=("${ALL_ROWS[@]}") programs=() RESULTS=
  cores=("$(taskset -pc $$ | grep -o '[0-9]*$')")
  parse_options "$@"
  copy_build
  prepare
  export BENCH_BEAGLE=$RESULTS/beagle BENCH_BIN=$RESULTS/programs
  build_programs
  run_workers work work_alone
  print_tables | tee "$RESULTS/tables.md"
  echo "The results are in $RESULTS." >&2
  check_complete
}
