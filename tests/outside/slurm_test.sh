#!/usr/bin/env bash
# Usage: scripts/simulate infiniband slurm_test.sh PREFIX SCENARIOS
#
# Starts Debian's Slurm on the simulated hosts, and runs one install under each launcher. PREFIX
# was built with -DCANDOR_PMIX. The daemons end with the simulation.
set -euo pipefail
prefix=$1 scenarios=$2
[[ ${SIMULATOR_FOLDER:-} ]] || { echo "run this under scripts/simulate" >&2 && exit 2; }
state=$SIMULATOR_FOLDER/slurm
mkdir "$state"
export SLURM_CONF=$state/slurm.conf PATH=$PATH:/usr/sbin
export LD_LIBRARY_PATH=$prefix/lib:$LD_LIBRARY_PATH

fail() { cat "$state/output" "$state"/*.log; echo "failed: $*" && exit 1; }
read_bytes() { simulator-counters | awk '$1 == "read_bytes" { print $2 }'; }

cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=node1
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
StateSaveLocation=$state
SlurmdSpoolDir=$state/%n
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/%n.pid
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/%n.log
TmpFS=$state/%n
NodeName=node[1-2] CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
echo CgroupPlugin=cgroup/v1 >"$state/cgroup.conf"
touch "$state/output"
slurmctld
slurmd
on-host node2 slurmd

for launcher in "$prefix/bin/mpiexec -hosts node1,node2" 'srun -N 2 --mpi=pmi2' 'srun -N 2 --mpi=pmix'; do
  before=$(read_bytes)
  # shellcheck disable=SC2086  # the launcher has options
  timeout -k 2 30 $launcher -n 4 "$scenarios" all_to_all 100000 &>"$state/output" || fail "$launcher"
  [[ $(grep -c 'scenario passed' "$state/output") == 1 ]] || fail "$launcher did not make one job"
  ! grep -q candor: "$state/output" || fail "$launcher gave a report"
  (($(read_bytes) - before >= 2 * 8 * 100000)) || fail "$launcher did not use RDMA"
  for scenario in after_a_session look_up_an_absent_name; do
    # shellcheck disable=SC2086  # the launcher has options
    timeout -k 2 30 $launcher -n 2 "$scenarios" $scenario &>"$state/output" || fail "$launcher $scenario"
  done
  echo "passed: $launcher"
done

timeout -k 2 30 sbatch --wait -N 2 -n 4 -o "$state/output" --wrap "srun --mpi=pmi2 $scenarios ring" || fail sbatch
[[ $(grep -c 'scenario passed' "$state/output") == 1 ]] || fail "sbatch did not make one job"
echo 'passed: sbatch'

! timeout -k 2 30 srun -N 2 -n 4 --mpi=none "$scenarios" ring &>"$state/output" || fail "it ran without PMI"
[[ $(grep -c 'error\[launcher-mismatch\]' "$state/output") == 1 ]] || fail "no single launcher-mismatch"
echo 'passed: srun --mpi=none is refused'

timeout -k 2 30 srun -N 2 -n 2 --mpi=pmi2 "$prefix/bin/candor" doctor &>"$state/output" || fail "the doctor"
grep -q 'node\[1-2\]' "$state/output" || fail "the doctor did not see the job"
echo 'passed: candor doctor under srun'
