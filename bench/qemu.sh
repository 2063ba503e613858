# shellcheck shell=bash
# The row of speed.sh for -Q: the system's own readelf, against starting QEMU for each input.

# qemu_statistic CONFIGURATION KEY: from each of its trials, in ascending order.
qemu_statistic() {
  local trial
  for trial in "$RESULTS/qemu/readelf/trials/$1"/*/out; do statistic "$trial" "$2"; done | sort -n
}

# Prints a line for each way of running: its mode, median speed, lowest stability and smallest queue.
row_qemu() {
  local configuration
  "$BENCH_SOURCE/seeds.sh"
  "$BENCH_BEAGLE/bin/afl-compare" -Q -i "$(seeds_of "$1")" -o "$RESULTS/qemu/$1" -V "$TRIAL_SECONDS" -n "$TRIALS" -j 1 \
    --metric speed --config 'spawn=--exec spawn' --config 'fork=--exec fork' --config beagle -- /usr/bin/readelf -a @@ >&2
  for configuration in spawn fork beagle; do
    echo "$(qemu_statistic $configuration exec_mode | uniq | paste -sd/)" \
      "$(awk -F, -v name=$configuration '$1 == name && $2 == "speed" { print $6 }' "$RESULTS/qemu/$1/summary.csv")" \
      "$(qemu_statistic $configuration stability | sed -n 1p)" "$(qemu_statistic $configuration paths_total | sed -n 1p)"
  done
}

qemu_table() {
  figures qemu | awk 'NR == 1 { spawn = $3 } { printf "%s\t%.1f\t%.1f×\t%s\t%s\n", $2, $3, $3 / spawn, $4, $5 }' |
    table "The system's readelf under QEMU" Mode Runs/s 'Against spawn' 'Lowest stability' 'Smallest queue'
}
