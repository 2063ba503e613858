# shellcheck shell=bash
# For the scripts that run single campaigns: each in a scratch folder, unprivileged, and on one core.

# enter_scratch CORE: for a subshell. Sets RUN to the words that go before a command.
enter_scratch() {
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
  make_writable "$SCRATCH"
  cd "$SCRATCH" || exit
  RUN=(taskset -c "$1" "${UNPRIVILEGED[@]}" env -i PATH="$PATH" HOME="$SCRATCH" AFL_SANITIZERS=none AFL_NO_AFFINITY=1)
}

# campaign BUILD PROGRAM SECONDS ARGUMENT...: fuzzes from the program's seeds into out.
campaign() {
  timeout -k 10 $(($3 + 10)) "${RUN[@]}" "$1/bin/afl-fuzz" -i "$(seeds_of "$2")" -o out -V "$3" "${@:4}" </dev/null 2>&1 ||
    (($? == 124))
}

# statistic NAME: of that campaign.
statistic() { awk -v name="$1" '$1 == name { print $3 }' out/fuzzer_stats; }

# median COLUMN FILE...
median() { cut -d ' ' -f "$1" "${@:2}" | sort -g | awk '{ at[NR] = $1 } END { print at[int((NR + 1) / 2)] }'; }
