# shellcheck shell=bash
# Finds the distinct bugs in a fuzzer's output, by replaying it through builds that hold no fuzzer's code.
# docs/benchmarks.md gives the rules.

readonly REPLAY_SECONDS=2

# replay SANITIZER INPUT LOG [OPTIONS]: runs judge's program once. A report goes to LOG.PID.
replay() {
  local options=symbolize=0:halt_on_error=0:log_path=$3 largest_file=$((256 << 20)) status=0
  case $1 in
    address)
      options=ASAN_OPTIONS=$options:detect_leaks=1:detect_stack_use_after_return=1:handle_abort=1:handle_sigill=1
      options+=:print_legend=0:${4-max_allocation_size_mb=2048}
      ;;
    undefined) options=UBSAN_OPTIONS=$options:print_stacktrace=1 ;;
    # This one reports a place each time that it is reached, so its log needs a limit.
    memory) options=MSAN_OPTIONS=$options:max_allocation_size_mb=2048:allocator_may_return_null=1 largest_file=$((2 << 20)) ;;
  esac
  timeout --foreground -k 1 $REPLAY_SECONDS prlimit --core=0 --fsize=$largest_file "${UNPRIVILEGED[@]}" \
    env -i TMPDIR="$PWD" "$options" "$BENCH_WORK/bin/judge-$1/$program" "${arguments[@]/#@@/"$2"}" \
    <"$2" >/dev/null 2>&1 || status=$?
  ((status != 124)) || echo "$1 $2" >>../cut-short
}

# reports PROGRAM_NAME LOG...: a line for each distinct report of an input, with tabs between the input's
# number, the family, the sanitizer's word for it, and the stack's offsets in the program.
reports() {
  awk -v module="/$1+0x" '
    function finish() {
      if (family != "" && !seen[input, family, stack]++) print input "\t" family "\t" kind "\t" stack
      family = stack = ""
      frames = 0
    }
    function begin(new_family, new_kind) { finish(); family = new_family; kind = new_kind }
    function address_family(word) {
      if (word == "stack-overflow") return "recursion"
      if (word == "FPE") return "arithmetic"
      if (word == "ABRT" || word == "ILL") return "abort"
      if (word ~ /^(requested|allocator|out|calloc|reallocarray)$/) return "allocation"
      if (word ~ /-(mismatch|param-overlap)$/) return "undefined"
      return "access"
    }
    FNR == 1 { finish(); input = FILENAME; sub(/.*\//, "", input); sub(/\..*/, "", input); leaked = 0 }
    /^ +#[0-9]+ 0x/ {
      frames++
      if (family != "" && (at = index($0, module))) {
        offset = substr($0, at + length(module) - 2)
        sub(/\).*/, "", offset)
        stack = stack " " offset
      }
      next
    }
    frames { finish() }
    sub(/.*ERROR: AddressSanitizer: (attempting )?/, "") {
      sub(/:$/, "", $1)
      begin(address_family($1), $1)
    }
    sub(/.*: runtime error: /, "") { gsub(/\t/, " "); begin("undefined", $0) }
    /WARNING: MemorySanitizer: use-of-uninitialized-value/ { begin("uninitialised", "use-of-uninitialized-value") }
    # Direct leaks come first. A structure with cycles has only indirect ones.
    /^Direct leak of/ || (/^Indirect leak of/ && !leaked) { begin("leak", "leak"); leaked = 1 }
    END { finish() }' "${@:2}" </dev/null
}

# name_bugs BUILD: turns the lines of reports into the input's number, the column, the bug and the sanitizer's word.
name_bugs() {
  cat >../stacks
  cut -f4 ../stacks | tr ' ' '\n' | sort -u | sed '/^$/d' |
    llvm-symbolizer --obj="$1" --no-inlines --print-address --output-style=GNU | paste - - - >../symbols
  awk -F '\t' -v own="$BENCH_WORK/" '
    FILENAME == ARGV[1] {
      if (index($3, own) != 1) next
      # All instances of a template are one function.
      while (gsub(/<[^<>]*>|\([^()]*\)/, "", $2)) {}
      sub(/ const$/, "", $2)
      sub(/.* /, "", $2)
      sub(/.*\//, "", $3)
      sub(/ .*/, "", $3)
      function_at[$1] = $2
      line_at[$1] = $3
      next
    }
    {
      place = recursive = ""
      split("", calls)
      count = split($4, offsets, " ")
      for (i = 1; i <= count; i++) {
        if (!(offsets[i] in function_at)) continue
        name = function_at[offsets[i]]
        if (place == "") place = name ($2 == "undefined" ? ", " line_at[offsets[i]] : "")
        if (++calls[name] == 3 && (recursive == "" || name < recursive)) recursive = name
      }
      if ($2 == "recursion" && recursive != "") place = recursive
      column = $2 ~ /^(access|recursion|arithmetic|abort)$/ ? "crash" : "other"
      print $1 "\t" column "\t" $2 " in " (place == "" ? "an unknown place" : place) "\t" $3
    }' ../symbols ../stacks
}

# logged FOLDER NUMBER PATTERN: whether that input's reports match.
logged() {
  local log
  for log in "$1/$2".*; do [[ -e $log && $(<"$log") =~ $3 ]] && return; done
  return 1
}

# judge PROGRAM INPUTS: INPUTS has a line for each input, with tabs between "reported" or "queue", the
# milliseconds at which it was saved, and its path. Works in the present folder, and leaves there
#   sightings  the lines of name_bugs, where an input's number is its line in INPUTS
#   cut-short  a line for each replay that ran out of time
judge() (
  local program=$1 arguments sanitizers=(address undefined) sanitizer number=0 path logs=$PWD/logs
  mapfile -t arguments < <(command_of judge "$program" | sed 1d)
  [[ $program != *_harness ]] || arguments=(@@)
  ! grep -qx "$program" <<<"$(programs_in msan)" || sanitizers+=(memory)
  make_writable scratch "${sanitizers[@]/#/$logs/}"
  : >cut-short
  cd scratch || exit
  for sanitizer in "${sanitizers[@]}"; do
    "${UNPRIVILEGED[@]}" test -x "$BENCH_WORK/bin/judge-$sanitizer/$program" || die "Cannot run judge-$sanitizer's $program."
  done
  while IFS=$'\t' read -r _ _ path; do
    number=$((number + 1))
    replay address "$path" "$logs/address/$number"
    # A huge allocation ends the run even in recover mode, so what lies behind it needs another.
    if logged "$logs/address" $number 'SUMMARY: AddressSanitizer: (allocation-size|out-of-memory|calloc|reallocarray)'; then
      replay address "$path" "$logs/address/$number" allocator_may_return_null=1
    fi
    replay undefined "$path" "$logs/undefined/$number"
    # To MemorySanitizer, what a bad access reads is uninitialised: that would count one bug twice.
    if among memory "${sanitizers[@]}" && ! logged "$logs/address" $number '(READ|WRITE) of size'; then
      replay memory "$path" "$logs/memory/$number"
    fi
  done <"$2" 2>/dev/null # The shell announces each death by a signal.
  # A judge that cannot work here must not pass for one that saw nothing.
  ! grep -rm1 -E 'FATAL: .*Sanitizer|LeakSanitizer has encountered a fatal error|Shadow memory range interleaves' "$logs" >&2 ||
    die "A sanitizer does not work on this machine."
  shopt -s nullglob
  for sanitizer in "${sanitizers[@]}"; do
    reports "$program" "$logs/$sanitizer"/* | name_bugs "$BENCH_WORK/bin/judge-$sanitizer/$program"
  done >../sightings
)

# first_sightings INPUTS SIGHTINGS: a line for each bug, with tabs between its column, its name, "reported" or
# "queue", the milliseconds, the sanitizer's word and the input. A reported input beats an earlier one in the queue.
# Only a run's first crash or bad access counts: one freed block may be used in ten functions.
first_sightings() {
  awk -F '\t' -v OFS='\t' '
    FILENAME == ARGV[1] { source[FNR] = $1; time[FNR] = $2; path[FNR] = $3; next }
    $2 == "crash" && crashed[$1]++ { next }
    { print $2, $3, source[$1], time[$1], $4, path[$1] }' "$1" "$2" |
    sort -t $'\t' -k1,2 -k3,3r -k4,4n | awk -F '\t' '!seen[$2]++'
}
