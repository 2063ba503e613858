#!/usr/bin/env bash
# Runs GoogleTest programs on every core, shows the failures, and ends with "N passed, N failed".
#
# Usage: scripts/run-tests.sh PROGRAM...    (GTEST_FILTER picks tests)
set -euo pipefail

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
shards=$(nproc)
export logs shards

# The user's own settings would change what the tests see, and make's would reach the builds that they start.
unset "${!AFL_@}" "${!GTEST_COLOR@}" ASAN_OPTIONS LSAN_OPTIONS MSAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS MAKEFLAGS MAKELEVEL MFLAGS
# Campaigns run side by side here, and must not crowd onto whichever core looks free.
export AFL_NO_AFFINITY=1
# Checking builds take seconds to make, so only their own tests have them.
export AFL_SANITIZERS=none

count() { grep -acE "$1" || true; }

# run_shard PROGRAM INDEX: leaves "passed failed skipped" in a file. A test that never reports, because
# the program died, has failed.
run_shard() {
  local name log status=0 planned passed skipped failed
  name="${1##*/} $(($2 + 1))/$shards"
  log=$logs/${1##*/}-$2
  SECONDS=0
  GTEST_TOTAL_SHARDS=$shards GTEST_SHARD_INDEX=$2 "$1" >"$log" 2>&1 </dev/null || status=$?
  planned=$(sed -nE 's/^\[=+\] Running ([0-9]+) tests? from.*/\1/p' "$log" | head -n 1)
  passed=$(count '\[ +OK \] .* ms\)$' <"$log")
  skipped=$(count '\[ +SKIPPED \] .* ms\)$' <"$log")
  failed=$((${planned:-1} - passed - skipped))
  ((status == 0 || failed > 0)) || failed=1
  echo "$passed $failed $skipped" >"$log.counts"
  {
    # What each test that did not pass printed.
    awk '/^\[ RUN / { text = "" } { text = text $0 "\n" } /\[ +OK \] / { text = "" }
         /\[ +(FAILED|SKIPPED) +\] .* ms\)$/ { printf "%s", text; text = "" }
         END { if (failed) printf "%s", text }' failed="$failed" "$log"
    printf '  TEST %-20s %4d ok%s (%d s)\n' "$name" "$passed" "$( ((failed == 0)) || echo ", $failed FAILED")" "$SECONDS"
  } >"$log.report"
  cat "$log.report"
}
export -f count run_shard

for program in "$@"; do
  for ((index = 0; index < shards; ++index)); do printf '%s\0%s\0' "$program" "$index"; done
done | xargs -0 -r -n 2 -P "$shards" bash -c 'run_shard "$@"' run_shard

awk '{ passed += $1; failed += $2; skipped += $3 }
     END { printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
           exit failed > 0 || passed == 0 }' "$logs"/*.counts
