#!/usr/bin/env bash
# Fuzzes the parser in testcases/demo until it crashes, and shows the input that did it.
#
# Usage: scripts/demo.sh BUILD_FOLDER
set -euo pipefail

bin=$1/bin
work=$1/demo

heading() { printf '\n== %s\n' "$1"; }
show_and_run() {
  echo "\$ $*"
  "$@"
}

rm -rf "$work"
mkdir -p "$work"

heading "Build the parser with afl-cc in place of cc"
show_and_run "$bin/afl-cc" -O1 -g testcases/demo/settings.c -o "$work/settings"

heading "Fuzz it until the first crash"
show_and_run env AFL_BENCH_UNTIL_CRASH=1 \
  "$bin/afl-fuzz" -i testcases/demo/seeds -x testcases/demo/settings.dict -o "$work/out" -V 50 -- "$work/settings" @@

crashes=("$work"/out/crashes/id:*)
if [[ ! -e ${crashes[0]} ]]; then
  echo "The campaign stopped before it found the crash. Run 'make demo' again." >&2
  exit 1
fi

heading "The input that crashes it"
head -c 600 "${crashes[0]}" | cat -v
echo

heading "The crash, without the fuzzer"
ulimit -c 0
echo "\$ $work/settings ${crashes[0]}"
status=0
{ "$work/settings" "${crashes[0]}" >/dev/null; } 2>/dev/null || status=$?
if ((status <= 128)); then
  echo "The parser did not crash; it exited with status $status." >&2
  exit 1
fi
echo "Killed by SIG$(kill -l "$status"). The bug is in read_escape(), in testcases/demo/settings.c."
