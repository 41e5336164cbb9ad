#!/usr/bin/env bash
# Usage: sweep_tool_test.sh BUILD_DIR
#
# Tests that libsweep.so lists calls, and fails the one that it is told to and no other.
set -euo pipefail
# shellcheck source=tests/simulator/tests/expect.sh
source "$(dirname -- "$0")/../simulator/tests/expect.sh"

# probe STATUS VARIABLE=VALUE…
probe() {
  run "$1" infiniband env "LD_PRELOAD=$build/tests/sweep/libsweep.so" SWEEP_CALLER=sweep_probe \
    PMI_RANK=1 SWEEP_RANK=1 "${@:2}" "$build/tests/sweep/sweep_probe"
}

# fails CALL RESULT [VARIABLE=VALUE…]
fails() {
  probe 0 "SWEEP_CALL=$1" "${@:3}"
  printed 1 "^sweep: failed ${1%:*}$"
  printed 1 "^$2$"
  printed 2 .
}

# The simulator calls eventfd too, which must not count.
probe 0 "SWEEP_LIST=$scratch/list"
printed 0 .
for line in 'send 2' 'sendto 1' 'eventfd 1' 'ibv_open_device 1' 'ibv_post_srq_recv 1'; do
  grep -qx "$line" "$scratch/list" || fail "the list lacks '$line'"
done

fails send:2 'second send: ECONNRESET'
fails send:1 'first send: EINTR' SWEEP_ERRNO=4
fails sendto:1 'raw sendto: ECONNRESET'
fails ibv_open_device:1 'open: EMFILE'
fails ibv_query_device:1 'query: EIO'
fails ibv_post_srq_recv:1 'post: ENOMEM'

for elsewhere in SWEEP_RANK=0 SWEEP_CALLER=libcandor.so SWEEP_CALL=send:3; do
  probe 0 SWEEP_CALL=send:1 "$elsewhere"
  printed 0 .
done

for bad in send sned:1 send:0; do
  probe 125 "SWEEP_CALL=$bad"
  printed 1 '^sweep: '
done
