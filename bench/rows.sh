# shellcheck shell=bash
# What speed.sh measures. suite.sh says what a row_ function does.

programs_of_row() {
  case $1 in
    campaign | checked) programs_in nine && programs_in judging ;;
    fork | replay | shares | workers) programs_in nine ;;
    maps) programs_in nine && programs_in writer ;;
    schedulers | qemu) echo readelf ;;
    libc) printf '%s\n' jhead readelf ;;
    scale) echo synthetic ;;
    *) programs_in "$1" ;;
  esac
}

flavours_of_row() {
  case $1 in
    scale | qemu) ;;
    campaign | checked) echo beagle aflpp bugs-beagle bugs-aflpp ;;
    workers | libc | shares) echo beagle ;;
    asan) echo beagle-asan aflpp-asan ;;
    harness) echo beagle libfuzzer ;;
    *) echo beagle aflpp ;;
  esac
}

prepare() {
  if [[ -n $(chosen shares && chosen schedulers) ]] && ! command -v perf >/dev/null; then
    die "The rows 'shares' and 'schedulers' need perf: apt-get install linux-perf, or choose others with --rows."
  fi
  [[ -s $RESULTS/scheduler-symbols ]] || scheduler_symbols >"$RESULTS/scheduler-symbols"
}

# statistic FOLDER KEY: from a campaign's fuzzer_stats.
statistic() { awk -v key="$2" '$1 == key { print $3 }' "$1/fuzzer_stats"; }

# race FOLDER FLAVOUR PROGRAM PEER_COMMAND OPTION...: interleaved trials of the peer and of Beagle.
race() {
  local target
  mapfile -t target < <(command_of "$2" "$3")
  make_writable . "$1" "$AFL_INPUTS/$3"
  "${UNPRIVILEGED[@]}" env HOME="$PWD" "$BENCH_BEAGLE/bin/afl-compare" -i "$(seeds_of "$3")" -o "$1" \
    -V "$TRIAL_SECONDS" -n "$TRIALS" -j 1 --metric speed --command "peer=$4" --config beagle "${@:5}" -- "${target[@]}" >&2
}

# race_figures FOLDER CONFIGURATION: its median speed, the peer's, and the modes that its trials ended in.
race_figures() {
  local trial
  awk -F, -v ours="$2" '$2 == "speed" { median[$1] = $6 } END { printf "%.0f %.0f ", median[ours], median["peer"] }' \
    "$1/summary.csv"
  for trial in "$1/trials/$2"/*/out; do statistic "$trial" exec_mode; done | sort -u | paste -sd/
}

readonly AFLPP_TRIAL='-i {seeds} -o {out} -s {seed} -V {seconds}'

# The campaign, checked and fork rows share AFL++'s trials, so they run as one comparison.
race_aflpp() {
  local others=()
  if wanted checked "$1"; then others+=(--config 'checked=--sanitizers auto'); fi
  if wanted fork "$1"; then others+=(--config 'fork=--exec fork'); fi
  race "$RESULTS/campaign/$1" "$(plain_flavour beagle "$1")" "$1" \
    "$(aflpp_line "$(plain_flavour aflpp "$1")" "$1" "$AFLPP_TRIAL")" "${others[@]}"
}

row_campaign() {
  race_aflpp "$1"
  race_figures "$RESULTS/campaign/$1" beagle
}

row_checked() {
  local trial
  race_aflpp "$1"
  for trial in "$RESULTS/campaign/$1"/trials/checked/*/out; do
    (($(statistic "$trial" checked_execs) > 0)) || die "No checking build was at work in $trial."
  done
  race_figures "$RESULTS/campaign/$1" checked
}

row_fork() {
  race_aflpp "$1"
  race_figures "$RESULTS/campaign/$1" fork
}

row_asan() {
  race "$RESULTS/asan/$1" beagle-asan "$1" "$(aflpp_line aflpp-asan "$1" "$AFLPP_TRIAL")"
  race_figures "$RESULTS/asan/$1" beagle
}

# libFuzzer stops at its first hang, and its speed is then that of the time until it did. Without -timeout
# it would sit in the hang for the rest of the trial.
row_harness() {
  local options='-seed={seed} -max_total_time={seconds} -timeout=1 -print_final_stats=1 -artifact_prefix={out}/'
  race "$RESULTS/harness/$1" beagle "$1" "$(shell_line "$BENCH_BIN/libfuzzer/$1") $options {out} {seeds}"
  race_figures "$RESULTS/harness/$1" beagle
}

# keep_corpus FOLDER DESTINATION: for all later builds. The destination appears whole or not at all.
keep_corpus() {
  mkdir -p "${2%/*}"
  rm -rf "$2.new"
  mv "$1" "$2.new"
  mv -T "$2.new" "$2"
}

# The fixed corpus is AFL++'s queue after a set number of runs.
make_fixed_corpus() {
  [[ -d $BENCH_WORK/corpus/$1 ]] && return
  sh -c "$(aflpp_line aflpp "$1" "-i $(shell_line "$(seeds_of "$1")") -o fixed -s 1 -E 20000")" >&2
  keep_corpus fixed/default/queue "$BENCH_WORK/corpus/$1"
}

median_of() { sort -n "$1" | awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'; }

# A replay is steady from its first pass, so a fifth of a campaign's time will do.
row_replay() {
  local trial executor flavour target
  make_fixed_corpus "$1"
  for ((trial = 0; trial < TRIALS; trial++)); do
    for executor in afl++ auto fork; do
      if [[ $executor == afl++ ]]; then flavour=aflpp; else flavour=beagle; fi
      mapfile -t target < <(command_of $flavour "$1")
      "$BENCH_BEAGLE/bench/replay" time $executor "$((TRIAL_SECONDS * 2))e-1" "$BENCH_WORK/corpus/$1" \
        -- "${target[@]}" >>"$executor.speeds"
    done
  done
  echo "$(median_of auto.speeds) $(median_of afl++.speeds) $(cut -d' ' -f2 auto.speeds | sort -u | paste -sd/)" \
    "$(median_of fork.speeds)"
}

# fuzz PROGRAM OPTION...: one campaign of Beagle's, under the command in the array `under` if that is set.
fuzz() {
  local target
  mapfile -t target < <(command_of beagle "$1")
  AFL_NO_AFFINITY=1 "${under[@]}" "$BENCH_BEAGLE/bin/afl-fuzz" "${@:2}" -- "${target[@]}" >&2
}

row_maps() {
  local target queue=$RESULTS/campaign/$1/trials/beagle/1/out/queue
  if [[ ! -e $RESULTS/figures/campaign.$1 ]]; then
    fuzz "$1" -i "$(seeds_of "$1")" -o out -s 1 -V "$TRIAL_SECONDS"
    queue=out/queue
  fi
  mapfile -t target < <(command_of beagle "$1")
  "$BENCH_BEAGLE/bench/replay" compare "$queue" -- "${target[@]}" || (($? == 2))
}

# profile SECONDS PROGRAM OPTION...: fuzzes into ./out. Once the seeds are loaded, samples the fuzzer and all
# that it starts into ./perf.data for that long.
profile() {
  local campaign under=(perf record --quiet --no-buildid-cache -e cpu-clock:uk -F 999 -o perf.data
    --delay -1 --control fifo:control --)
  rm -rf out control
  mkfifo control
  : >log
  fuzz "${@:2}" -o out -s 1 2>log &
  campaign=$!
  until grep -q '^Fuzzing ' log && [[ -e out/fuzzer_stats ]]; do
    kill -0 $campaign 2>/dev/null || die "$(<log)"
    sleep 0.1
  done
  echo enable 1<>control
  sleep "$1"
  echo disable 1<>control
  kill "$(statistic out fuzzer_pid)"
  wait $campaign
  cat log >&2
}

# The profile as lines of count, command, file and symbol, separated by tabs.
samples() {
  perf report -i perf.data --stdio --quiet --no-demangle -t $'\t' -F sample,comm,dso,sym |
    sed -E 's/ *\t/\t/g; s/\t\[(.)\] /\t\1:/; s/ +$//; /^$/d'
}

# Percentages: the program's own code, its libraries, Beagle's runtime, the fuzzer, the kernel.
row_shares() {
  profile $(((TRIAL_SECONDS + 1) / 2)) "$1" -i "$(seeds_of "$1")"
  samples | awk -F'\t' -v program="$1" '
    { part = $4 ~ /^k:/ ? 5 : $2 == "afl-fuzz" ? 4 : $3 != program ? 2 : $4 ~ /beagle|__afl_/ ? 3 : 1 }
    { count[part] += $1; total += $1 }
    END { for (part = 1; part <= 5; part++) printf "%.0f ", 100 * count[part] / total; print "" }'
}

# Every function that the schedulers' objects define, library templates included.
scheduler_symbols() {
  find "$BENCH_BEAGLE"/obj/{darwin,schedulers} -name '*.o' -exec nm --defined-only {} + |
    awk '$2 ~ /^[tTwW]$/ { print ".:" $3 }' | sort -u
}

# pool_queues PROGRAM COUNT FOLDER: makes a corpus of that many distinct inputs that campaigns have kept.
pool_queues() {
  local seed=0
  [[ -d $3 ]] && return
  mkdir pool
  : >found
  while (($(sort -u -k1,1 found | wc -l) < $2)); do
    seed=$((seed + 1))
    fuzz "$1" -i "$(seeds_of "$1")" -o "pool-$seed" -s $seed -V 10
    find "pool-$seed/queue" -maxdepth 1 -type f -exec sha256sum {} + >>found
  done
  sort -u -k1,1 found | awk -v count="$2" 'NR <= count' | while read -r sum file; do mv "$file" "pool/$sum"; done
  keep_corpus pool "$3"
}

# A line per pair of schedulers: its name, the seeds at the end, its percentage of the CPU time.
row_schedulers() {
  local pair pool=$BENCH_WORK/corpus/$1-pool
  pool_queues "$1" 10000 "$pool"
  for pair in darwin+differential uniform+afl; do
    profile $((TRIAL_SECONDS * 2)) "$1" -i "$pool" --mutation-scheduler "${pair%+*}" --seed-scheduler "${pair#*+}"
    printf '%s %s ' $pair "$(statistic out corpus_count)"
    samples | awk -F'\t' '
      FILENAME != "-" { ours[$0]; next }
      { total += $1; if ($3 == "afl-fuzz" && $4 in ours) count += $1 }
      END { printf "%.2f\n", 100 * count / total }' "$RESULTS/scheduler-symbols" -
  done
}

row_scale() { "$BENCH_BEAGLE/bench/scheduler_scale"; }

# The runs that two workers and one make in the same time, each on a core that it chooses itself.
row_workers() {
  local trial count under=(env -u AFL_NO_AFFINITY)
  (($(nproc) >= 2)) || die "This row needs two cores."
  for ((trial = 1; trial <= TRIALS; trial++)); do
    for count in 1 2; do
      rm -rf out
      fuzz "$1" -i "$(seeds_of "$1")" -o out -s $trial -V "$TRIAL_SECONDS" -j $count --no-triage
      awk '$1 == "execs_done" { sum += $3 } END { printf "%d\n", sum }' out/worker*/fuzzer_stats >>$count.runs
    done
  done
  echo "$(median_of 2.runs) $(median_of 1.runs) $(statistic out/worker1 exec_mode)"
}
