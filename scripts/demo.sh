#!/usr/bin/env bash
# Fuzzes the parser in testcases/demo from a plain build, and explains an overflow that does not crash it.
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

heading "Build the parser with afl-cc in place of cc, and no sanitizer"
show_and_run "$bin/afl-cc" -O1 -g testcases/demo/settings.c -o "$work/settings"

heading "Fuzz it"
show_and_run "$bin/afl-fuzz" -i testcases/demo/seeds -x testcases/demo/settings.dict -o "$work/out" -s 1 -E 400000 \
  -- "$work/settings" @@

if ! report=$(grep -l '^Bug .* heap-buffer-overflow' "$work"/out/bugs/*/report.txt); then
  echo "The campaign did not find the overflow. A line above says why, if there was no checking build." >&2
  exit 1
fi
input=${report%/*}/input

heading "The overflow is silent: the parser runs its input, and exits with 0"
echo "\$ cat $input"
cat -v "$input"
echo
show_and_run "$work/settings" "$input" | cat -v

heading "Beagle's report of it"
echo "\$ cat $report"
sed '/^Shadow bytes/,$d' "$report"
