#!/usr/bin/env bash
# Runs a command on a Slurm cluster of its own: the nodes n1 and n2 with two cores each, the partitions "main"
# and "other", and arrays of at most 4 tasks. The cluster has its own network, processes, key and files, so it
# meets no other, and nothing of it is left afterwards. The command starts in an empty folder.
#
# Usage: tests/cluster/private-slurm.sh COMMAND [ARGUMENT]...
set -euo pipefail

PATH=$PATH:/usr/sbin:/sbin
# When the first process of a PID namespace ends, the kernel ends all the others.
namespaces=(unshare --net --pid --fork --mount-proc --kill-child)

enter_namespaces() {
  local refusal
  if (($(id -u) != 0)); then
    echo "Slurm's daemons and their namespaces need root, so this goes on under sudo."
    exec sudo "$0" "$@"
  fi
  if ! refusal=$("${namespaces[@]}" true 2>&1); then
    echo "Cannot make network and process namespaces: $refusal" >&2
    echo "The test's cluster runs only inside them. Use a virtual machine, or a container with CAP_SYS_ADMIN." >&2
    exit 1
  fi
  # Not in TMPDIR: munged wants a short path that everyone may follow.
  root=$(mktemp -d /tmp/beagle-slurm-XXXXXX)
  trap '{ kill -KILL $(jobs -p) && wait; } 2>/dev/null || true; rm -rf "$root"' EXIT
  trap 'exit 130' INT TERM HUP
  "${namespaces[@]}" "$0" --inside "$root" "$@" &
  wait $!
}

configuration() {
  cat <<END
ClusterName=beagle
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$root/munge.socket
StateSaveLocation=$root/state
SlurmdSpoolDir=$root/spool-%n
SlurmctldPidFile=$root/slurmctld.pid
SlurmdPidFile=$root/slurmd-%n.pid
SlurmctldLogFile=$root/slurmctld.log
SlurmdLogFile=$root/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MaxArraySize=4
NodeName=n1 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=16818 CPUs=2
NodeName=n2 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=16819 CPUs=2
PartitionName=main Nodes=n1,n2 Default=YES
PartitionName=other Nodes=n1,n2
END
}

start_cluster() {
  # Settings for the user's real cluster must not lead any command there.
  unset "${!SLURM@}" "${!SBATCH_@}" "${!SRUN_@}" "${!SQUEUE_@}" "${!SINFO_@}" "${!SCANCEL_@}" "${!SCONTROL_@}"
  export SLURM_CONF=$root/slurm.conf TMPDIR=$root/tmp
  ip link set lo up
  # Slurm resolves with AI_ADDRCONFIG, for which 127.0.0.1 alone does not count as having IPv4.
  ip address add 127.0.0.2/8 dev lo
  chmod 755 "$root"
  mkdir "$root"/{state,spool-n1,spool-n2,tmp,work}
  configuration >"$SLURM_CONF"
  (umask 077 && head -c 128 /dev/urandom >"$root/munge.key")
  munged --socket="$root/munge.socket" --key-file="$root/munge.key" --pid-file="$root/munged.pid" \
    --log-file="$root/munged.log" --seed-file="$root/munge.seed"
  slurmctld
  slurmd -N n1
  slurmd -N n2
  while ((SECONDS < 60)); do
    [[ $(sinfo --noheader --partition=main --states=idle --format=%D 2>/dev/null) != 2 ]] || return 0
    sleep 0.5
  done
  echo "The cluster's nodes did not come up." >&2
  tail -n 15 "$root"/*.log >&2
  return 1
}

if [[ ${1:?Name a command.} == --inside ]]; then
  root=$2
  start_cluster
  cd "$root/work"
  "${@:3}"
else
  enter_namespaces "$@"
fi
