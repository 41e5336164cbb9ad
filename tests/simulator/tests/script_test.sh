#!/usr/bin/env bash
# Usage: script_test.sh BUILD_DIR
#
# Tests scripts/simulate itself, and rdma-core's own programs under it.
# shellcheck disable=SC2016  # the commands are for the simulation's shell
set -euo pipefail
# shellcheck source=tests/simulator/tests/expect.sh
source "$(dirname -- "$0")/expect.sh"

run 7 infiniband sh -c 'read -r line; echo "$line $1 $(hostname) $(on-host node3 hostname)"; exit 7' \
  sh "it's  one" <<<input
printed 1 "^input it's  one node1 node3$"

# The lock is free again only if the process that the command left behind has ended.
run 0 no-stack sh -c 'exec 9>"$0"; flock 9; sleep 100 &' "$scratch/lock"
flock --nonblock "$scratch/lock" true || fail "a process outlived the simulation"

run 125 no-such-scenario true
printed 1 'neither a file nor a scenario'

# refuses JSON PATTERN
refuses() {
  echo "$1" >"$scratch/bad.json"
  run 125 "$scratch/bad.json" true
  printed 1 "$2"
}
refuses '{"hosts": [' 'parse error'
refuses '{}' 'there is no host'
refuses '{"hosts": [{"names": ["a"], "device": []}]}' "unknown key 'device'"
refuses '{"hosts": [{"names": ["a/b"]}]}' 'not a valid name'
refuses '{"hosts": [{"names": ["a"], "memory_gib": -1}]}' 'memory_gib cannot be -1'
refuses '{"hosts": [{"names": ["a"]}], "faults": [{"kind": "drop", "peers": ["b"]}]}' 'no host is named b'
refuses '{"hosts": [{"names": ["a"]}], "faults": [{"kind": "reg_mr", "peers": ["a"]}]}' "unknown key 'peers'"
refuses '{"hosts": [{"names": ["a"], "devices": [{"name": "d", "cpus": "3-1"}]}]}' 'no such cpus'

run 0 roce-only on-host node2 ibv_devinfo -v
printed 1 'GID\[ +3\]:.*198\.51\.100\.2, RoCE v2'

# Without CAP_IPC_LOCK, as for any user. The program registers 64 KiB.
for limit in 0 32; do
  run 1 infiniband setpriv --bounding-set -ipc_lock prlimit --memlock=$((limit << 10)) \
    ibv_rc_pingpong --size 65536
  counted refused_registrations -eq 1
done

run 0 infiniband bash -c '
  ibv_rc_pingpong --events --iters 100 --chk &
  for _ in {1..600}; do [[ $(ss -Hlt) ]] && break; sleep 0.1; done
  on-host node2 ibv_rc_pingpong --iters 100 --chk node1 && wait $! && simulator-counters'
printed 2 '^100 iters'
printed 0 'invalid data'
printed 1 '^work_requests 200$'
counted sent_bytes -eq $((2 * 100 * 4096))

run 0 infiniband bash -c '
  ib_send_lat --CPU-freq --iters 200 >/dev/null &
  for _ in {1..600}; do [[ $(ss -Hlt) ]] && break; sleep 0.1; done
  on-host node2 ib_send_lat --CPU-freq --iters 200 node1 && wait $!'
printed 1 '^ 2 +200 '
counted sends -eq 400

run 0 infiniband bash -c '
  ib_send_lat --CPU-freq --iters 100 &
  for _ in {1..600}; do [[ $(ss -Hlt) ]] && break; sleep 0.1; done
  on-host node2 ib_send_lat --CPU-freq --iters 100 node1 && wait $!'
printed 2 '^ 2 +100 '
counted sends -eq 200

cat >"$scratch/sum.c" <<'END'
#include <mpi.h>
static int numbers[1 << 18];
int main(void) {
  MPI_Init(0, 0);
  numbers[1000] = 21;
  MPI_Allreduce(MPI_IN_PLACE, numbers, 1 << 18, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return numbers[1000] != 42;
}
END
mpicc.mpich -o "$scratch/sum" "$scratch/sum.c"
UCX_TLS=rc_verbs,ud_verbs,self run 0 infiniband mpiexec.mpich -n 2 "$scratch/sum"
counted posted_bytes -ge $((1 << 20))
counted failed_requests -eq 0
