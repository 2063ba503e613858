#!/bin/bash
# Puts the tables on standard input in their place in docs/benchmarks.md, with the machine and the commit.
#
# Usage: make -s bench-NAME | bench/publish.sh NAME
set -euo pipefail
cd "$(dirname "$0")/.."

page=docs/benchmarks.md
tables=$(sed -n '/^\(|\|###\|Medians\|One run\|$\)/p')
if ! grep -qxF "<!-- ${1:-} -->" $page || [[ $tables != *'|'* ]]; then
  echo "Give a benchmark's tables, and one of: $(sed -n 's/^<!-- \([a-z-]*\) -->$/\1/p' $page | xargs)" >&2
  exit 1
fi
origin="Commit \`$(git rev-parse --short HEAD)\`, $(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo)."
TEXT=$tables$'\n\n'$origin awk -v name="$1" '
  $0 == "<!-- /" name " -->" { inside = 0 }
  !inside { print }
  $0 == "<!-- " name " -->" { print ENVIRON["TEXT"]; inside = 1 }' $page >$page.new
mv $page.new $page
