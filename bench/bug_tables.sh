# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154 # The quoted text is awk's, and bugs.sh sets rows.
# Turns the complete trials of bugs.sh into Markdown.

# trial_records SECONDS: for each complete trial, lines with tabs between the program, the fuzzer, the trial's
# number, and then "trial", or "bug" and a line of its bugs, or "figure", a name and a number.
trial_records() {
  local program fuzzer figures trial
  for program in $(programs_in judging); do
    for fuzzer in "${rows[@]}"; do
      for figures in "$(trials_of "$fuzzer" "$program")/$1s"/*/figures; do
        [[ -e $figures ]] || continue
        trial=${figures%/*}
        { echo trial && sed 's/^/bug\t/' "$trial/bugs" && sed 's/ /\t/; s/^/figure\t/' "$figures"; } |
          sed "s/^/$program\t$fuzzer\t${trial##*/}\t/"
      done
    done
  done
}

# from_records PROGRAM: runs that awk text at the end of RECORDS. So that unions can be compared, a program's
# trial counts once each fuzzer that has any trial of the program has that one too. The text finds
#   programs[1..program_count], fuzzers[1..fuzzer_count]  those that have trials, beagle-none aside
#   trials[PROGRAM, 1..trial_count[PROGRAM]]              the numbers of the trials that count
#   bugs[PROGRAM, 1..bug_count[PROGRAM]], column[BUG]     the bugs of any trial
#   source[], time[PROGRAM, FUZZER, TRIAL, BUG], figure[PROGRAM, FUZZER, TRIAL, NAME], ran[PROGRAM, FUZZER]
from_records() {
  awk -F '\t' -v OFS='\t' "${@:2}" '
    function median(values, count,    i, j, value) {
      for (i = 2; i <= count; i++) {
        value = values[i]
        for (j = i; j > 1 && values[j - 1] > value; j--) values[j] = values[j - 1]
        values[j] = value
      }
      return (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2
    }
    function sum(program, fuzzer, name,    t, total) {
      for (t = 1; t <= trial_count[program]; t++) total += figure[program, fuzzer, trials[program, t], name]
      return total + 0
    }
    $4 == "trial" {
      if (!known[$1]++) programs[++program_count] = $1
      if ($3 > last) last = $3 + 0
      if ($2 != "beagle-none") {
        if (!ran[$1, $2]++) entrants[$1]++
        finishers[$1, $3]++
      }
    }
    $4 == "figure" { figure[$1, $2, $3, $5] = $6 + 0 }
    $4 == "bug" {
      if (!known[$1, $6]++) bugs[$1, ++bug_count[$1]] = $6
      column[$6] = $5
      source[$1, $2, $3, $6] = $7
      time[$1, $2, $3, $6] = $8 / 1000
    }
    END {
      fuzzer_count = split(judged, fuzzers, " ")
      for (p = 1; p <= program_count; p++)
        for (t = 1; t <= last; t++)
          if (finishers[programs[p], t] && finishers[programs[p], t] == entrants[programs[p]])
            trials[programs[p], ++trial_count[programs[p]]] = t
      '"$1"'
    }' judged="${JUDGED[*]}" <<<"$RECORDS"
}

count_table() {
  from_records '
    split("reported crash,reported other,queue crash,queue other", cells, ",")
    for (p = 1; p <= program_count; p++) for (f = 1; f <= fuzzer_count; f++) {
      program = programs[p]; fuzzer = fuzzers[f]; count = trial_count[program]
      if (!ran[program, fuzzer] || !count) continue
      split("", found); split("", union)
      for (b = 1; b <= bug_count[program]; b++) {
        bug = bugs[program, b]; best = ""
        for (t = 1; t <= count; t++) {
          where = source[program, fuzzer, trials[program, t], bug]
          found[where " " column[bug], t]++
          if (where > best) best = where
        }
        union[best " " column[bug]]++
      }
      row = program OFS fuzzer OFS count
      groups = program ~ /_harness$/ ? 2 : 1
      for (g = 1; g <= groups; g++) { summed[g, f]++; trials_summed[g, f] += count }
      for (c = 1; c <= 4; c++) {
        for (t = 1; t <= count; t++) values[t] = found[cells[c], t] + 0
        middle = median(values, count)
        row = row OFS middle " (" union[cells[c]] + 0 ")"
        for (g = 1; g <= groups; g++) { medians[g, f, c] += middle; unions[g, f, c] += union[cells[c]] }
      }
      print row
    }
    for (g = 1; g <= 2; g++) for (f = 1; f <= fuzzer_count; f++) {
      if (!summed[g, f] || (g == 1 && fuzzers[f] == "libfuzzer")) continue
      row = "**Sum, " (g == 1 ? "programs: " : "harnesses: ") summed[g, f] "**" OFS fuzzers[f] OFS trials_summed[g, f]
      for (c = 1; c <= 4; c++) row = row OFS "**" medians[g, f, c] " (" unions[g, f, c] ")**"
      print row
    }' | table 'Distinct bugs: median (union) over the trials' Program Fuzzer Trials 'Crashes and bad accesses' \
    'Other kinds' 'Only in the queue: crashes and bad accesses' 'Only in the queue: other kinds'
}

# time_table COLUMN TITLE
time_table() {
  from_records '
    for (p = 1; p <= program_count; p++) for (b = 1; b <= bug_count[programs[p]]; b++) {
      program = programs[p]; bug = bugs[program, b]; row = program OFS "`" bug "`"; anyone = 0
      for (f = 1; f <= fuzzer_count; f++) {
        count = 0
        for (t = 1; t <= trial_count[program]; t++) {
          key = program SUBSEP fuzzers[f] SUBSEP trials[program, t] SUBSEP bug
          if (source[key] == "reported") values[++count] = time[key]
        }
        anyone += count
        if (count) row = row OFS sprintf("%.1f (%d/%d)", median(values, count), count, trial_count[program])
        else row = row OFS (ran[program, fuzzers[f]] ? "never" : "")
      }
      if (anyone && column[bug] == wanted) print row
    }' -v wanted="$1" | sort -s -t $'\t' -k1,2 |
    table "$2: median seconds to the report (trials that reported it)" Program Bug "${JUDGED[@]}"
}

speed_table() {
  from_records '
    for (p = 1; p <= program_count; p++) {
      program = programs[p]; count = pairs = 0
      for (t = 1; t <= last; t++) {
        with = program SUBSEP "beagle" SUBSEP t SUBSEP
        without = program SUBSEP "beagle-none" SUBSEP t SUBSEP
        if (!figure[with "run_time_ms"] || !figure[without "run_time_ms"]) continue
        pairs++
        ready = figure[with "checking_ready_ms"]
        if (!ready || ready >= figure[with "run_time_ms"]) continue
        waits[++count] = ready / 1000
        checked[count] = (figure[with "execs_done"] - figure[with "checking_ready_execs"]) * 1000 / (figure[with "run_time_ms"] - ready)
        unchecked[count] = figure[without "execs_done"] * 1000 / figure[without "run_time_ms"]
      }
      if (count) {
        ratio = median(checked, count) / median(unchecked, count)
        printf "%s\t%d of %d\t%.1f\t%.0f\t%.0f\t%.0f%%\n", program, count, pairs, median(waits, count),
          median(checked, count), median(unchecked, count), 100 * ratio
        logs += log(ratio); ratios++
      } else if (pairs) printf "%s\t0 of %d\tnever\t\t\t\n", program, pairs
    }
    if (ratios > 1) printf "**Geometric mean**\t\t\t\t\t**%.0f%%**\n", 100 * exp(logs / ratios)' |
    table 'Runs once the checking builds are ready: medians' Program 'Trials in which they were' 'Ready after, s' \
      'beagle, runs/s' 'beagle-none, runs/s' Ratio
}

# sum_table TITLE FIGURE=HEADING...: for each fuzzer that has the first figure, the sums over all trials.
sum_table() {
  local columns=("${@:2}")
  from_records '
    name_count = split(wanted, names, " ")
    for (f = 1; f <= fuzzer_count; f++) {
      split("", totals); count = 0
      for (p = 1; p <= program_count; p++) {
        if (!((programs[p], fuzzers[f], trials[programs[p], 1], names[1]) in figure)) continue
        count += trial_count[programs[p]]
        for (n = 1; n <= name_count; n++) totals[n] += sum(programs[p], fuzzers[f], names[n])
      }
      row = fuzzers[f] OFS count
      for (n = 1; n <= name_count; n++) row = row OFS totals[n]
      if (count) print row
    }' -v wanted="${columns[*]%%=*}" | table "$1" Fuzzer Trials "${columns[@]#*=}"
}

# print_tables SECONDS...
print_tables() {
  local seconds fuzzer JUDGED=() RECORDS
  for fuzzer in "${rows[@]}"; do [[ $fuzzer == beagle-none ]] || JUDGED+=("$fuzzer"); done
  describe_hardware
  for seconds; do
    RECORDS=$(trial_records "$seconds")
    [[ -n $RECORDS ]] || continue
    printf '\n## Trials of %s s\n' "$seconds"
    count_table
    speed_table
    sum_table "Beagle's own list" 'listed=Bugs in bugs.json' 'shown=Shown again by their command'
    sum_table Replays 'reported=Reported inputs' 'unconfirmed=Of those, clean in every judge' 'late=Reported too late to count' \
      'queue=Queue entries' 'sampled=Of those, replayed' 'cut_short=Replays that ran out of time'
    time_table crash 'Crashes and bad accesses'
    time_table other 'Other kinds'
  done
}
