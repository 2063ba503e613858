#!/bin/bash
# Fuzzes Beagle's own parsers with Beagle, and fails if any of them crashes or hangs. `make fuzz-parsers` runs it.
#
#   bench/parsers/fuzz.sh AFL_FUZZ HARNESS [SECONDS [PARSER...]]
set -euo pipefail
fuzzer=$(realpath "$1") harness=$(realpath "$2") seconds=${3:-300}
parsers=("${@:4}")
((${#parsers[@]})) || parsers=(dictionary state stats handshake arguments object report bug source settings flags diff options)
work=$(realpath -m "${BENCH_WORK:-$(dirname "$0")/../work}/parsers")

faults=0
for parser in "${parsers[@]}"; do
  mkdir -p "$work/$parser/seeds"
  cd "$work/$parser"
  "$harness" "$parser" --seeds seeds
  "$fuzzer" -i seeds -o out --fresh -V "$seconds" --sanitizers none -- "$harness" "$parser" >log 2>&1 || { cat log && exit 1; }
  found=$(find out -path out/previous -prune -o -name 'id:*' ! -path 'out/queue/*' -type f -print | wc -l)
  awk -v name="$parser" -v found="$found" '{ value[$1] = $3 } END {
    printf "%-10s %11d runs %6d edges %4d findings\n", name, value["execs_done"], value["edges_found"], found }' out/fuzzer_stats
  faults=$((faults + found))
done
((faults == 0)) || { echo "The findings are under $work. Replay one with: $harness PARSER FILE" && exit 1; }
