#!/bin/bash
# Measures Beagle beside AFL++ and libFuzzer, and prints the tables of docs/benchmarks.md.
set -euo pipefail
# shellcheck source=bench/suite.sh
. "$(dirname "$0")/suite.sh"
# shellcheck source=bench/rows.sh
. "$BENCH_SOURCE/rows.sh"
# shellcheck source=bench/qemu.sh
. "$BENCH_SOURCE/qemu.sh"
# shellcheck source=bench/libc.sh
. "$BENCH_SOURCE/libc.sh"
# shellcheck source=bench/tables.sh
. "$BENCH_SOURCE/tables.sh"

GOAL=bench TRIALS=3 TRIAL_SECONDS=10
ALL_ROWS=(campaign checked fork replay maps shares asan harness qemu libc schedulers scale workers)
SOLO_ROWS=(workers)
run_suite "$@"
