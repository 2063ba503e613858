#!/usr/bin/env bash
# Stands in for sbatch, squeue or scontrol, by the name that it is linked under. Each task is a file
# jobs/ID-INDEX beside the link, which holds its state; squeue first runs those that wait. Other files there
# steer it:
#   held     nothing runs             twice    every task runs again after its end
#   refuse   sbatch fails             timeout  sbatch takes the job, and fails all the same
#   silent   the next squeue fails
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")"
mkdir -p jobs

fail() { echo "${0##*/}: error: $1" >&2 && exit 1; }

sbatch() {
  local id last name index
  [[ ! -e refuse ]] || fail "Invalid account"
  echo "$*" >>submissions
  id=$(grep -c -e --parsable submissions)
  while [[ $1 == -* ]]; do
    case $1 in
      --array=0-*) last=${1#*=0-} && last=${last%\%*} ;;
      --job-name=*) name=${1#*=} ;;
    esac
    shift
  done
  ((last < 3)) || fail "Invalid job array specification"
  echo "$name" >"jobs/$id.name"
  printf '%s\0' "$@" >"jobs/$id.command"
  for ((index = 0; index <= last; ++index)); do echo PENDING >"jobs/$id-$index"; done
  [[ ! -e timeout ]] || fail "Socket timed out"
  echo "$id;cluster"
}

run_task() {
  local job=${1%-*} command
  mapfile -d '' command <"$job.command"
  SLURM_JOB_ID=9 SLURM_ARRAY_JOB_ID=${job#*/} SLURM_ARRAY_TASK_ID=${1#*-} SLURM_ARRAY_TASK_COUNT=3 sh "${command[@]}"
}

squeue() {
  local task job
  if [[ -e silent ]]; then rm silent && fail "Unable to contact slurm controller"; fi
  [[ -z ${SQUEUE_PARTITION-} ]] || return 0
  for task in jobs/*-*; do
    [[ ! -e held && $(<"$task") == PENDING ]] || continue
    if run_task "$task" && { [[ ! -e twice ]] || run_task "$task"; }; then
      echo COMPLETED >"$task"
    else
      echo FAILED >"$task"
    fi &
  done
  wait
  for task in jobs/*-*; do
    job=${task%-*}
    [[ $* != *"$(<"$job.name")"* ]] || echo "$(<"$job.name")|${job#*/}|${task#*-}|$(<"$task")|None"
  done
}

scontrol() { echo "MaxArraySize            = 3"; }

"${0##*/}" "$@"
