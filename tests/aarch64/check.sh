#!/usr/bin/env bash
# Runs a cross-compiled Beagle under qemu-user: its afl-cc builds a program and a harness, and its afl-fuzz finds
# their bugs. Ends with "N passed, N failed".
#
# Usage: tests/aarch64/check.sh OWN_BUILD CROSS_BUILD
set -euo pipefail

own=$(realpath "$1") cross=$(realpath "$2") targets=$(realpath "$(dirname "$0")/../targets")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# QEMU has a thread of its own, which the runtime would take for the target's. An empty list hides it.
mkdir -p root/proc/self/task
ln -s /usr/aarch64-linux-gnu/lib root/lib
ulimit -c 0
export QEMU_LD_PREFIX=$work/root AFL_SKIP_BIN_CHECK=1 AFL_NO_AFFINITY=1

# The clang that afl-cc starts is this machine's, and so must its plug-ins be.
cp -r "$cross/lib/beagle" support
cp "$own"/lib/beagle/beagle-{pass,recorder}.so support
mkdir seeds
printf xxxx >seeds/seed
passed=0 failed=0

# check MODE SOURCE FLAG...: the kernel cannot start the target itself, so its command begins with QEMU too.
check() {
  AFL_PATH=$work/support qemu-aarch64 "$cross/bin/afl-cc" --target=aarch64-linux-gnu -fuse-ld=lld -O1 "${@:3}" "$targets/$2" -o "$1"
  AFL_BENCH_UNTIL_CRASH=1 timeout 300 qemu-aarch64 "$cross/bin/afl-fuzz" -i seeds -o "$1.out" -s 1 -E 100000 -t 2000 \
    --sanitizers none --no-triage -- qemu-aarch64 "./$1" | tee log
  if grep -q "at the first crash.* in $1 mode" log; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
}

check fork planted.c
AFL_PERSISTENT=1 AFL_DEFER_FORKSRV=1 check persistent planted_harness.c -fsanitize=fuzzer
echo "$passed passed, $failed failed"
((failed == 0))
