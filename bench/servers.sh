#!/bin/bash
# Fuzzes unmodified servers with --network, then restarts each for every input of that queue, and prints a table.
#
# Usage: bench/servers.sh [PROGRAM...]     BENCH_SECONDS (30) sets its length.
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"
# shellcheck source=bench/trial.sh
. "$BENCH_SOURCE/trial.sh"

SECONDS_EACH=${BENCH_SECONDS:-30}
# As in the servers' arguments. The baseline really listens there, on loopback.
PORT=18211

row() (
  local target protocol=tcp restarts
  [[ $1 != coap-server ]] || protocol=udp
  mapfile -t target < <(command_of beagle "$1")
  enter_scratch 0
  mkdir site
  echo '<p>Woof' >site/index.html
  printf 'server.%s\n' "document-root = \"$PWD/site\"" 'bind = "127.0.0.1"' "port = $PORT" 'compat-module-load = "disable"' >lighttpd.conf
  campaign "$BENCH_BEAGLE" "$1" "$SECONDS_EACH" --network --no-triage -s 1 -- "${target[@]}" >&2
  "${RUN[@]}" "$BENCH_BEAGLE/bin/afl-showmap" -q -C --network -i "$(seeds_of "$1")" -o map -- "${target[@]}"
  restarts=$("${RUN[@]}" "$BENCH_BEAGLE/bench/restart" $protocol $PORT 3 out/queue "${target[@]}" 2>/dev/null | tail -n 1)
  local speed=$(($(statistic execs_done) / SECONDS_EACH))
  echo "| $1 | $protocol | $(statistic exec_mode) | $(wc -l <map) | $(statistic edges_found) | $speed | $restarts | $((speed / restarts)) |"
)

programs=("$@")
((${#programs[@]})) || mapfile -t programs < <(programs_in servers)
"$BENCH_SOURCE/build.sh" beagle "${programs[@]}" >&2
echo "| Server | On | Mode | Seed's edges | Edges | Runs a second | Restarting | Ratio |"
echo '|---|---|---|--:|--:|--:|--:|--:|'
for program in "${programs[@]}"; do row "$program"; done
