#!/bin/bash
# Plants a one-line bug in each of five programs, resumes a campaign of the sound program with and without --diff,
# and prints the seconds to the crash, loading included. It takes up where an interrupted run stopped.
#
# Usage: bench/diff.sh     BENCH_SECONDS (60) and BENCH_TRIALS (3) set its length, and BENCH_RESULTS its folder.
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"
# shellcheck source=bench/trial.sh
. "$BENCH_SOURCE/trial.sh"

SECONDS_EACH=${BENCH_SECONDS:-60}
RESULTS=$(realpath -m "${BENCH_RESULTS:-$BENCH_WORK/results/diff}")
# The program; a file of its package; the first line with this text; and a value there. The new line after it
# divides by zero for one value in 1,021, which no branch or comparison gives away.
PLANTS='tcpdump;print-tcp.c;win = GET_BE_U_2(tp->th_win);win
bsdtar;libarchive/archive_read_support_format_cpio.c;*namelength = header[bin_namesize_offset] + ;*namelength
cxxfilt;libiberty/cp-demangle.c;discrim = d_number (di);discrim
djpeg;jdmarker.c;cinfo->restart_interval = tmp;tmp
size;bfd/ihex.c;addr = HEX4 (hdr + 2);addr'

# plant PROGRAM FILE TEXT VALUE: makes the program and its diff in RESULTS. The new object goes ahead of the archives.
plant() (
  local source folder=$RESULTS/$1 link links=("$BENCH_WORK"/build/beagle-*/links/"$1") objects
  [[ ! -e $folder/$1 ]] || return 0
  source=$BENCH_WORK/src/$(package_of "$1")
  objects=${links[0]%/links/*}/$(package_of "$1")
  mkdir -p "$folder/$(dirname "$2")"
  cd "$folder"
  awk -v text="$3" -v value="$4" '{ print }
    index($0, text) && !done++ { print "{ volatile int part = (int)((" value ") % 1021) - 700; part = 1000 / part; }" }' "$source/$2" >"$2"
  ! diff -u --label "a/$2" --label "b/$2" "$source/$2" "$2" >change.diff || die "$2 has no line with '$3'."
  "$BENCH_BEAGLE/bin/afl-cc" -O2 -w -DHAVE_CONFIG_H -I{"$objects","$source"}/{.,"$(dirname "$2")",include,../libpcap} -c "$2" -o planted.o
  mapfile -d '' link <"${links[0]}"
  cd "${link[0]}"
  "$BENCH_BEAGLE/bin/afl-cc" "$folder/planted.o" "${link[@]:2}" -o "$folder/$1"
)

# keep PROGRAM CORE
keep() (
  local target
  [[ ! -e $RESULTS/$1/kept ]] || return 0
  mapfile -t target < <(command_of beagle "$1")
  enter_scratch "$2"
  campaign "$BENCH_BEAGLE" "$1" "$SECONDS_EACH" --no-triage -s 99 -- "${target[@]}" >"$RESULTS/$1/kept.log"
  rm -f out/crashes/*
  mv out "$RESULTS/$1/kept"
)

# trial PROGRAM SIDE NUMBER CORE [OPTION...]: writes the seconds, or the limit.
trial() (
  local result=$RESULTS/$1/$2-$3 target start line seconds=$SECONDS_EACH
  [[ ! -s $result ]] || return 0
  mapfile -t target < <(BENCH_BIN=$RESULTS command_of "$1" "$1")
  enter_scratch "$4"
  cp -a "$RESULTS/$1/kept" out
  start=$EPOCHREALTIME
  while read -r line; do
    echo "$line"
    [[ $line == *,sig:08,* && $seconds == "$SECONDS_EACH" ]] || continue
    seconds=$(awk -v start="$start" -v now="$EPOCHREALTIME" 'BEGIN { printf "%.2f", now - start }')
    kill "$(statistic fuzzer_pid)"
  done < <(campaign "$BENCH_BEAGLE" "$1" "$SECONDS_EACH" --no-triage -s "$3" "${@:5}" -- "${target[@]}") >"$result.log"
  echo "$seconds" >"$result"
)

mapfile -t programs < <(cut -d ';' -f 1 <<<"$PLANTS")
"$BENCH_SOURCE/build.sh" beagle "${programs[@]}" >&2
while IFS=';' read -r program file text value; do plant "$program" "$file" "$text" "$value"; done <<<"$PLANTS"
for index in "${!programs[@]}"; do
  keep "${programs[index]}" $((index % 2)) &
  ((index % 2 == 0)) || wait
done
wait
for number in $(seq "${BENCH_TRIALS:-3}"); do
  for program in "${programs[@]}"; do
    trial "$program" plain "$number" $((number % 2)) &
    trial "$program" aimed "$number" $((1 - number % 2)) --diff "$RESULTS/$program/change.diff"
    wait $!
  done
done

echo '| Program | Seconds with --diff | Without | Ratio |'
echo '|---|--:|--:|--:|'
for program in "${programs[@]}"; do
  echo "$program" "$(median 1 "$RESULTS/$program"/aimed-*[0-9])" "$(median 1 "$RESULTS/$program"/plain-*[0-9])"
done | awk '{ printf "| %s | %.1f | %.1f | %.1f |\n", $1, $2, $3, $3 / $2 }'
