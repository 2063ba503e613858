#!/bin/bash
# Runs one real instance among simulated peers, and prints the share of its time that sync takes once it has
# caught up. Odd peers keep Beagle's journal; even ones are like AFL++'s, and have to be listed.
#
#   make bench-sync ARGS='[PEERS [ENTRIES [SECONDS]]]'     (default: 256 peers of 10000 entries, for 60 s)
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"

readonly PEERS=${1:-256} ENTRIES=${2:-10000} WINDOW=${3:-60} FINDS_PER_SECOND=15
[[ $PEERS,$ENTRIES,$WINDOW =~ ^([1-9][0-9]*,?){3}$ ]] || die "PEERS, ENTRIES and SECONDS are numbers from 1 up."

# Hard links to one set of files stand for every peer's entries.
make_peers() {
  local peer
  mkdir entries out
  awk -v count="$ENTRIES" 'BEGIN {
    for (id = 0; id < count; id++) {
      name = sprintf("id:%06d,src:000000,op:havoc,rep:2", id)
      print "number = " id >("entries/" name)
      close("entries/" name)
      print name
    } }' >names
  for ((peer = 0; peer < PEERS; peer++)); do
    mkdir -p "out/peer$peer/.synced"
    cp -al entries "out/peer$peer/queue"
    size[peer]=$ENTRIES
    ((peer % 2)) || continue
    printf 'beagle-journal-1 %016x %016x\n' "$peer" "$(stat -c %i "out/peer$peer/queue")" |
      cat - names >"out/peer$peer/.synced/own.journal"
  done
}

# The peers take turns to save an input that no other has.
add_finds() {
  local turn peer name
  for ((turn = 0; turn < WINDOW * FINDS_PER_SECOND; turn++)); do
    peer=$((turn % PEERS))
    printf -v name 'id:%06d,src:000000,op:havoc,rep:2' $((size[peer]++))
    echo "turn = $turn" >"out/peer$peer/queue/$name"
    ((peer % 2 == 0)) || echo "$name" >>"out/peer$peer/.synced/own.journal"
    (((turn + 1) % FINDS_PER_SECOND)) || sleep 1
  done
}

# For each peer, the next id that the instance will read.
cursors() { { cat out/ours/.synced/peer* 2>/dev/null || true; } | od -An -v -tu4 -w4; }
entries_read() { cursors | awk '{ sum += $1 } END { printf "%d", sum }'; }
times_so_far() { awk '{ value[$1] = $3 } END { print value["sync_time_ms"], value["run_time_ms"] }' out/ours/fuzzer_stats; }

clean_up() {
  [[ -z $fuzzer ]] || kill "$fuzzer" 2>/dev/null || true
  wait
  rm -rf "$scratch"
}

fuzzer='' size=()
mkdir -p "$BENCH_WORK"
scratch=$(mktemp -d -p "$BENCH_WORK" sync-XXXXXX)
trap clean_up EXIT
cd "$scratch"
AFL_QUIET=1 "$BENCH_BEAGLE/bin/afl-cc" -O2 -o target "$BENCH_SOURCE/../testcases/demo/settings.c"
echo "Making $PEERS peers of $ENTRIES entries" >&2
make_peers

echo "Catching up" >&2
"$BENCH_BEAGLE/bin/afl-fuzz" -i "$BENCH_SOURCE/../testcases/demo/seeds" -o out -S ours --no-triage -- ./target @@ >log 2>&1 &
fuzzer=$!
until (($(entries_read) == PEERS * ENTRIES)); do
  kill -0 "$fuzzer" 2>/dev/null || die "$(<log)"
  sleep 1
done
sleep 1 # fuzzer_stats follows the cursors.
read -r sync_before time_before < <(times_so_far)

echo "Measuring for $WINDOW s" >&2
add_finds
read -r sync_after time_after < <(times_so_far)
kill "$fuzzer"
wait "$fuzzer"
fuzzer=''

echo "$(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo), Linux $(uname -r | cut -d. -f1,2), $(df --output=fstype . | tail -n 1)."
printf '\n| Peers | Entries of each | Sync time to catch up | Share of the time afterwards | New entries read by the end |\n'
echo '|---|---|---|---|---|'
awk -v peers="$PEERS" -v entries="$ENTRIES" -v first="$sync_before" -v sync=$((sync_after - sync_before)) \
  -v time=$((time_after - time_before)) -v read=$(($(entries_read) - PEERS * ENTRIES)) -v added=$((WINDOW * FINDS_PER_SECOND)) \
  'BEGIN { printf "| %d | %d | %.1f s | %.2f%% | %d of %d |\n", peers, entries, first / 1000, 100 * sync / time, read, added }'
