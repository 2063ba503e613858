#!/usr/bin/env bash
# What docs/cluster.md promises, on real Slurm. Ends with "N passed, N failed".
#
# Usage: tests/cluster/private-slurm.sh "$PWD/tests/cluster/scenarios.sh" BIN_FOLDER
set -uo pipefail

PATH=$1:$PATH
demo=$(dirname "$0")/../../testcases/demo
unset "${!AFL_@}"
# Both nodes have the same real cores.
export AFL_NO_AFFINITY=1 AFL_SANITIZERS=none

fail() { echo "FAILED: $1" && exit 1; }
expect() { "${@:2}" || fail "$1"; }
holds() { grep -qE -e "$2" "$1" || fail "$1 has no '$2':"$'\n'"$(<"$1")"; }
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || fail "waited in vain for $1"
    sleep 0.2
  done
}

statistic() { sed -n "s/^$2 *: //p" "$1/fuzzer_stats"; }
all_alive() { [[ $(afl-whatsup -s out) == *"Fuzzers alive : $1"$'\n'* ]]; }
in_state() { [[ $(squeue --noheader --states=all --jobs="$1" --format=%T) == "$2" ]]; }
# Slurm keeps a requeued job waiting for two minutes, and fails one that starts again within the same second.
release() { scontrol release "$1" && scontrol update JobId="$1" StartTime=now+3; }

campaign() {
  local fuzzing
  srun -n 4 --label printenv SLURMD_NODENAME | sort | xargs >places
  holds places '^0: n1 1: n1 2: n2 3: n2$'
  srun -n 4 afl-fuzz -i seeds -o out -x settings.dict -- ./target @@ >log 2>&1 &
  fuzzing=$!
  await "four instances" all_alive 4
  expect "the instances have Slurm's names" test "$(echo out/*/)" = "out/task0/ out/task1/ out/task2/ out/task3/"
  await "an import from the other node" eval 'compgen -G "out/task[01]/queue/*sync:task[23]*" ||
    compgen -G "out/task[23]/queue/*sync:task[01]*"'
  await "two instances to list the bug" eval "((\$(grep -l read_string out/*/bugs.json | wc -l) > 1))"
  afl-whatsup out | tee whatsup
  expect "afl-whatsup lists the bug once" test "$(grep -c ' in read_string ' whatsup)" = 1
  scancel --name=afl-fuzz
  wait "$fuzzing"
  await "the instances to stop" all_alive 0

  afl-whatsup -sd out >whatsup
  holds whatsup "Total execs : $(for each in out/*/; do statistic "$each" execs_done; done | awk '{ n += $1 } END { printf "%.0f", n }')$"
  afl-report out | tee report
  holds report '^4 instances made'
  holds report '^Reached: lines [1-9]'
  expect "afl-report lists the bug once" test "$(grep -cE '^  [0-9a-f]{8} .* in read_string ' report)" = 1
  holds out/report.html '<td>task3</td>'
}

requeue() {
  local job name
  local -A runs
  printf '%s\n' '#!/bin/sh' '#SBATCH --ntasks=2 --nodes=2 --requeue --open-mode=append --output=log' \
    'srun --output=log-%t afl-fuzz -i seeds -o out -x settings.dict -- ./target @@' >job.sh
  job=$(sbatch --parsable job.sh)
  await "two instances" all_alive 2
  for name in task0 task1; do await "a crash of $name" compgen -G "out/$name/crashes/id:*"; done
  scontrol requeuehold "$job"
  await "the job to wait again" in_state "$job" PENDING
  expect "no instance is left" all_alive 0
  for name in task0 task1; do
    holds "log-${name#task}" 'Stopped on request'
    runs[$name]=$(statistic "out/$name" execs_done)
  done
  # Trimming may shorten an entry, but not a crash.
  find out/*/queue -type f | sort >entries
  find out/*/crashes -type f -exec sha256sum {} + >sums

  release "$job"
  await "the instances to resume" all_alive 2
  for name in task0 task1; do
    expect "$name goes on counting" test "$(statistic "out/$name" execs_done)" -ge "${runs[$name]}"
    await "more runs of $name" eval "((\$(statistic out/$name execs_done) > ${runs[$name]} + 20000))"
  done
  scancel "$job"
  await "the job to end" in_state "$job" CANCELLED
  cat log-0
  holds log-0 'Resuming'
  holds log-1 'Resuming'
  expect "the names are the same" test "$(echo out/*/)" = "out/task0/ out/task1/"
  expect "every entry is kept" test -z "$(find out/*/queue -type f | sort | comm -23 entries -)"
  expect "every crash is kept" sha256sum --check --quiet sums
}

comparison() {
  local study='my %j study' waiting job
  # The first task lasts until it is requeued.
  local command=(afl-compare --slurm -i seeds -o "$study" -E 5000 -n 3
    --command 'idle=: {out} {runs}; echo {seed} >>started; test {seed} != 1 || test -e requeued || sleep 300'
    --config beagle -- ./target @@)
  SBATCH_PARTITION=missing "${command[@]}" 2>refusal
  holds refusal 'invalid partition'

  SBATCH_PARTITION=other "${command[@]}" >first &
  waiting=$!
  await "the first trial" grep -qx 1 started
  await "both arrays" grep -q 'Submitted 2 trials' first
  kill -INT "$waiting"
  wait "$waiting"
  expect "Ctrl-C gives status 130" test $? = 130
  cat first
  job=$(sed -n 's/^Submitted 4 trials .* as job \(.*\)\.$/\1_0/p' first)
  expect "the task runs in the partition" test "$(squeue --noheader --jobs="$job" --format=%P)" = other

  "${command[@]}" >second &
  waiting=$!
  await "afl-compare to continue" grep -q Continuing second
  touch requeued
  scontrol requeuehold "$job"
  await "the task to wait again" in_state "$job" PENDING
  expect "a trial that was cut short has no result" test ! -e "$study/trials/idle/1/result"
  release "$job"
  expect "afl-compare succeeds" wait "$waiting"
  cat second
  expect "nothing is submitted twice" test "$(grep -c Submitted second)" = 0
  expect "only the requeued trial starts twice" test "$(sort started | xargs)" = "1 1 2 3"
  expect "a trial is a lone campaign" test -d "$study/trials/beagle/3/out/queue"
  expect "every trial is reported" test "$(grep -cE '^(idle|beagle),[123],' "$study/trials.csv")" = 6
  holds "$study/comparisons.csv" '^edges,beagle,idle,yes,[0-9]+,[0-9]+,9,1,'
}

afl-cc -O1 -g "$demo/settings.c" -o target || exit
passed=0 failed=0
for scenario in campaign requeue comparison; do
  printf '\n== %s\n' "$scenario"
  mkdir "$scenario" && cp -r target "$demo"/{seeds,settings.dict} "$scenario" || exit
  if (
    cd "$scenario" || exit
    case $scenario in campaign) campaign ;; requeue) requeue ;; comparison) comparison ;; esac
  ); then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    squeue
    tail -n 20 "$scenario"/log* "$(dirname "$SLURM_CONF")/slurmctld.log"
    scancel --me
  fi
done
printf '\n%d passed, %d failed\n' "$passed" "$failed"
((failed == 0))
