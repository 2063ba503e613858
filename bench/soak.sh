#!/bin/bash
# Kills a campaign at random moments, resuming it each time, and checks that nothing is lost or damaged.
#
#   bench/soak.sh [KILLS [RANDOM_SEED]]     (default: 200 kills; BENCH_BEAGLE names the build to use)
#
# After each kill: every file that had a name still has it; crashes are byte for byte the same, and crash; queue
# entries are not empty, have ids without gaps, and change only by getting shorter; the count of runs has not gone
# back; and no process or temporary file is left.
set -euo pipefail
kills=${1:-200}
RANDOM=${2:-1}
source_tree=$(cd "$(dirname "$0")/.." && pwd)
bin=$(realpath "${BENCH_BEAGLE:-$source_tree/build}/bin")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir temporary
export AFL_TMPDIR=$work/temporary AFL_NO_AFFINITY=1 AFL_SANITIZERS=none LC_ALL=C
"$bin/afl-cc" -O1 "$source_tree/testcases/demo/settings.c" -o target

fail() {
  echo "After kill $round: $*" >&2
  tail -n 5 log >&2
  exit 1
}

# NAME SIZE CHECKSUM for each saved input.
inventory() {
  find out/queue out/crashes out/hangs -type f -name 'id:*' -exec cksum {} + 2>/dev/null |
    awk '{ print $3, $2, $1 }' | sort
}

nothing_is_left() {
  [[ -z $(ls -A temporary) && -z $(find /proc/[0-9]*/cwd -maxdepth 0 -lname "$work/run" 2>/dev/null) ]]
}

check_files() {
  inventory >now || true
  [[ -z $(join -v 1 before now) ]] || fail "lost $(join -v 1 before now | head -n 1)"
  local damage
  damage=$(join before now | awk '$3 != $5 && !($1 ~ /^out\/queue/ && $4 < $2)')
  damage+=$(awk '$1 ~ /^out\/queue/ && ($2 == 0 || substr($1, 14, 6) + 0 != id++)' now)
  [[ -z $damage ]] || fail "damaged or out of place: $damage"
  for crash in $(join -v 2 before now | awk '$1 ~ /^out\/crashes/ { print $1 }'); do
    # In a shell of its own, which is then the one to announce the signal.
    (($(bash -c './target "$1"; echo $?' - "$crash" 2>/dev/null | tail -n 1) > 128)) || fail "$crash does not crash"
  done
  mv now before
}

mkdir run
: >before
runs=0
for ((round = 1; round <= kills; round++)); do
  # A new campaign now and then, since a young one saves and trims far more often than an old one.
  if ((round % 20 == 1)); then
    rm -rf out
    : >before
    runs=0
  fi
  (cd run && exec "$bin/afl-fuzz" -i "$source_tree/testcases/demo/seeds" -o ../out -s "$round" -- ../target @@) >log 2>&1 &
  fuzzer=$!
  sleep "$(printf '0.%03d' $((RANDOM % (RANDOM % 2 ? 60 : 400))))"
  kill -KILL "$fuzzer" 2>/dev/null || fail "the fuzzer had stopped by itself"
  wait "$fuzzer" 2>/dev/null || true
  for _ in $(seq 500); do
    if nothing_is_left; then break; fi
    sleep 0.02
  done
  nothing_is_left || fail "a process or a temporary file is left"
  ! grep -q damaged log || fail "its state was damaged"
  check_files
  earlier=$runs
  [[ ! -e out/fuzzer_stats ]] || runs=$(awk '$1 == "execs_done" { print $3 }' out/fuzzer_stats)
  ((runs >= earlier)) || fail "the count of runs went back from $earlier to $runs"
done

round=$kills
"$bin/afl-fuzz" -i "$source_tree/testcases/demo/seeds" -o out -E 1000 -- ./target @@ >log 2>&1 || fail "it cannot be resumed"
check_files
echo "$kills kills: nothing lost or damaged. The last campaign has $(wc -l <before) saved inputs."
