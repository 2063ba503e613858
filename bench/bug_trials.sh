# shellcheck shell=bash
# One trial of bugs.sh: how each fuzzer is run, and how its output is read. These functions work in the trial's
# folder. The fuzzer owns run/ in it.

readonly QUEUE_SAMPLE=100
# Fuzzers look at the clock only now and then.
readonly GRACE_MS=1000

# flavours_of FUZZER: the builds that it runs, its main one first.
flavours_of() {
  case $1 in
    beagle | beagle-none) echo bugs-beagle ;;
    aflpp) printf '%s\n' bugs-aflpp-asan bugs-aflpp-cmplog ;;
    *) echo "bugs-$1" ;;
  esac
}

# limited SECONDS WORD...: runs env's words unprivileged in run/scratch, with nothing of our environment.
# At the limit, or when the benchmark is stopped, it ends all that they started.
limited() (
  cd run/scratch || exit
  ulimit -c 0
  timeout -k 10 "$1" "${UNPRIVILEGED[@]}" env -i "${@:2}" </dev/null &
  trap 'kill $!; wait; exit 1' TERM
  wait $!
)

# fuzz FUZZER PROGRAM SECONDS NUMBER
fuzz() {
  local target seeds out=$PWD/run/out
  local settings=(PATH="$PATH" HOME="$PWD/run/scratch" TMPDIR="$PWD/run/scratch" XDG_CACHE_HOME="$PWD/run/cache"
    AFL_NO_AFFINITY=1 AFL_NO_UI=1)
  seeds=$(seeds_of "$2")
  [[ $1 == beagle* ]] || local BENCH_BIN=$BENCH_WORK/bin
  mapfile -t target < <(command_of "$(flavours_of "$1" | sed -n 1p)" "$2")
  local common=(-i "$seeds" -o "$out" -s "$4" -V "$3")
  make_writable run run/{scratch,cache}
  case $1 in
    beagle*)
      [[ $1 == beagle ]] || common+=(--sanitizers none)
      # Waiting for hangs would take a minute more, and only beagle's own list of bugs is of interest.
      limited $(($3 + $([[ $1 == beagle ]] && echo 20 || echo 3))) "${settings[@]}" "$BENCH_BEAGLE/bin/afl-fuzz" \
        "${common[@]}" -- "${target[@]}" || (($? == 124))
      ;;
    aflpp)
      # Its input file is on tmpfs. The other variables only waive checks of the machine's settings.
      make_writable "$AFL_INPUTS/$2-$3-$4"
      limited $(($3 + 300)) "${settings[@]}" AFL_TMPDIR="$AFL_INPUTS/$2-$3-$4" AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
        "$BENCH_AFLPP/afl-fuzz" "${common[@]}" -m none -c "$BENCH_BIN/bugs-aflpp-cmplog/$2" -- "${target[@]}"
      ;;
    libfuzzer)
      # With -fork it looks at its own time limit only between jobs. Symbols would cost it time at each crash,
      # and where most inputs leak, the leak check leaves it a few hundred runs a second.
      make_writable "$out"/{queue,crashes}
      limited "$3" "${settings[@]}" ASAN_OPTIONS=symbolize=0:detect_leaks=0 "${target[@]}" -detect_leaks=0 \
        -fork=1 -ignore_{crashes,timeouts,ooms}=1 -timeout=1 -seed="$4" -artifact_prefix="$out/crashes/" "$out/queue" "$seeds" ||
        (($? == 124))
      ;;
  esac
}

# saved_inputs FUZZER: all but the hangs, as the lines that judge takes.
saved_inputs() {
  local out=$PWD/run/out
  case $1 in
    beagle*)
      find "$out" -mindepth 2 -maxdepth 2 -type f -name 'id:*' -printf '%P\n' |
        awk -F, -v out="$out" -v runs="$(awk '$1 == "execs_done" { print $3 }' "$out/fuzzer_stats")" '
        FILENAME == ARGV[1] {
          if (FNR == 1) for (i = 1; i <= NF; i++) at[$i] = i
          # The clock of a campaign stands still while its checking builds catch up, after the last run.
          else time[$at["folder"], $at["id"] + 0] = $at["folder"] == "checked" && $at["runs"] >= runs ? 2 ^ 30 : $at["time_ms"]
          next
        }
        { split($1, name, "/id:"); key = name[1] SUBSEP (name[2] + 0) }
        name[1] !~ /^(queue|crashes|checked)$/ { next }
        !(key in time) { print "finds.csv has no row for " $0 >"/dev/stderr"; exit 1 }
        { print (name[1] == "queue" ? "queue" : "reported") "\t" time[key] "\t" out "/" $0 }' "$out/finds.csv" -
      ;;
    aflpp)
      find "$out"/default/{queue,crashes} -maxdepth 1 -type f -name 'id:*' |
        sed -E 's|.*/(queue\|crashes)/id:[^/]*,time:([0-9]+)[^/]*$|\1\t\2\t&|; s/^crashes/reported/'
      ;;
    libfuzzer)
      {
        find "$out/queue" -type f -printf 'queue\t%T@\t%p\n'
        find "$out/crashes" -type f ! -name 'timeout-*' ! -name 'slow-unit-*' -printf 'reported\t%T@\t%p\n'
      } | awk -F '\t' -v start="$(stat -c %.3Y started)" '{ printf "%s\t%d\t%s\n", $1, ($2 - start) * 1000, $3 }'
      ;;
  esac
}

# inputs_to_replay SECONDS: of the lines in "saved" that are in time, the reported ones and an even sample of the queue.
inputs_to_replay() {
  sort -t $'\t' -k2,2n -k3 saved | awk -F '\t' -v limit=$(($1 * 1000 + GRACE_MS)) -v sample=$QUEUE_SAMPLE '
    $2 > limit { next }
    $1 == "reported" { print; next }
    { queue[++entries] = $0 }
    END { for (i = 1; i <= entries; i++) if (int(i * sample / entries) > int((i - 1) * sample / entries)) print queue[i] }'
}

# outgrows COMMAND: whether it comes to hold 2 GB, which then ends it.
outgrows() {
  local status=0
  # shellcheck disable=SC2016 # For the inner shell, whose parent leads the process group.
  limited 60 /bin/sh -c '(eval "$1") & while sleep 0.1 && kill -0 $!; do
    ps -eo pgid=,rss= | awk "\$1 == $PPID && \$2 > 2 ^ 21 { exit 1 }" || kill -KILL 0; done' sh "$1" &>/dev/null || status=$?
  ((status == 137))
}

# try_commands: runs the command of each bug in Beagle's list, and prints "shown" or "not-shown", its id and title.
# A sanitizer must name the bug's place again, a crash must die of the same signal, and a hang must still run.
try_commands() {
  local field id title kind signal reported function line command status output verdict
  [[ -e run/out/bugs.json ]] || return 0
  jq -j '.bugs[] | (.id, .title, .kind, .signal, .sanitizer_report != "", .location.function,
    "\(.location.file // "" | sub(".*/"; "")):\(.location.line)", .command) | "\(.)\u0000"' run/out/bugs.json >listed
  while for field in id title kind signal reported function line command; do IFS= read -rd '' "${field?}" || break 2; done; do
    status=0 verdict=not-shown
    if [[ $kind == out-of-memory && $signal == 0 && $reported == false ]]; then
      ! outgrows "$command" || verdict=shown
      printf '%s\t%s\t%s\n' $verdict "$id" "$title"
      continue
    fi
    limited "$([[ $kind == hang ]] && echo 1 || echo 20)" /bin/sh -c "$command" 2>&1 >/dev/null | tail -c 1000000 | tr -d '\0' >output ||
      status=${PIPESTATUS[0]}
    output=$(<output)
    if [[ $kind == hang ]]; then
      ((status != 124)) || verdict=shown
    elif [[ $reported == true ]]; then
      if [[ $output == *Sanitizer:* || $output == *'runtime error:'* ]] &&
        [[ $output == *"$line"* || $output == *" in $function"* ]]; then verdict=shown; fi
    elif ((signal > 0 && status == 128 + signal)); then
      verdict=shown
    fi
    printf '%s\t%s\t%s\n' $verdict "$id" "$title"
  done <listed
  rm -f listed output
}

# replay_figures: how much was replayed, and to what effect.
replay_figures() {
  awk -F '\t' '
    FILENAME == "saved" { saved[$1]++ }
    FILENAME == "inputs" { replayed[$1]++; source[FNR] = $1 }
    FILENAME == "judge/sightings" && source[$1] == "reported" && !seen[$1]++ { confirmed++ }
    FILENAME == "judge/cut-short" { cut++ }
    END {
      printf "reported %d\nunconfirmed %d\n", replayed["reported"], replayed["reported"] - confirmed
      printf "late %d\nqueue %d\nsampled %d\ncut_short %d\n", saved["reported"] - replayed["reported"], saved["queue"], replayed["queue"], cut
    }' saved inputs judge/sightings judge/cut-short
}

# run_trial FUZZER PROGRAM SECONDS NUMBER: leaves "bugs", from first_sightings, and last of all "figures", a name
# and a number on each line. Without "figures" it judges again, and without "fuzzed" it also fuzzes again.
run_trial() {
  if [[ ! -e fuzzed ]]; then
    rm -rf run
    touch started
    fuzz "$@" >fuzzer.log 2>&1 || die "$(tail -n 5 fuzzer.log)"
    touch fuzzed
  fi
  rm -rf judge figures.new
  : >bugs
  if [[ $1 != beagle-none ]]; then
    saved_inputs "$1" >saved
    inputs_to_replay "$3" >inputs
    mkdir judge
    (cd judge && judge "$2" "$OLDPWD/inputs")
    first_sightings inputs judge/sightings >bugs
    replay_figures >figures.new
  fi
  if [[ $1 == beagle ]]; then
    try_commands >commands
    awk '$1 == "shown" { shown++ } END { printf "listed %d\nshown %d\n", NR, shown }' commands >>figures.new
  fi
  if [[ $1 == beagle* ]]; then
    awk '$1 ~ /^(execs_done|run_time_ms|checking_ready_(ms|execs))$/ { print $1, $3 }' run/out/fuzzer_stats >>figures.new
  fi
  rm -rf judge/{logs,scratch} run/scratch/*
  mv figures.new figures
}
