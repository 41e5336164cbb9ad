#!/usr/bin/env bash
# Usage: scripts/guest --hosts 2 two_guests_test.sh
#
# Tests on-host, and the ways to break a network that docs/testing.md gives.
# shellcheck disable=SC2016  # the commands are for the other host's shell
set -euo pipefail

fail() { echo "failed: $*" && exit 1; }
is() { [[ $1 == "$2" ]] || fail "'$1' is not '$2'"; }
port() { on-host "$1" ibv_devinfo | awk -v key="$2:" '$1 == key { print $2 }'; }
answers() { busybox ping -c 1 -W 2 "$1" &>/dev/null; }

# await_state STATE: the kernel takes up to a second to pass on a change of carrier.
await_state() {
  for _ in {1..20}; do
    [[ $(port guest1 state) != "$1" ]] || return 0
    sleep 0.2
  done
  fail "the port is not $1"
}

# exchanges GID_INDEX BYTES: a ping-pong in packets of that size succeeds.
exchanges() {
  local program=(timeout 20 ibv_rc_pingpong -g "$1" -s "$2" -m "$2" -n 3 -e) server status=0
  "${program[@]}" &>/dev/null &
  server=$!
  until [[ $(ss -Hlt) ]] || ! kill -0 "$server"; do sleep 0.1; done
  on-host guest2 "${program[*]} guest1" &>/tmp/client || status=$?
  kill "$server" 2>/dev/null || true
  wait "$server" || true
  return "$status"
}

loses() {
  ! exchanges "$@" || fail "packets of $2 bytes pass on GID $1"
  grep -q 'retry counter exceeded' /tmp/client || fail "$(</tmp/client)"
}

echo on-host
status=0
word="it's  one" on-host guest2 'echo "$(cat) $word $PWD"; hostname >&2; exit 7' \
  <<<input >/tmp/output 2>/tmp/errors || status=$?
is "$status $(</tmp/output) $(</tmp/errors)" "7 input it's  one $PWD guest2"
is "$(on-host guest2 on-host guest1 hostname)" guest1
exchanges 1 4096 || fail "$(</tmp/client)"

echo ends with different MTUs
on-host guest2 ip link set eth1 mtu 1500
is "$(port guest1 active_mtu) $(port guest2 active_mtu)" '4096 1024'
on-host guest2 ip link set eth1 mtu 9000

echo a switch with a small MTU
on-host switch 'ip link set rdma1 mtu 1500; ip link set rdma2 mtu 1500'
is "$(port guest1 active_mtu) $(port guest2 active_mtu)" '4096 4096'
loses 1 4096
exchanges 1 1024 || fail "$(</tmp/client)"
on-host switch 'ip link set rdma1 mtu 9000; ip link set rdma2 mtu 9000'

echo a firewall
on-host switch 'for port in rdma1 rdma2; do tc qdisc add dev $port ingress
  tc filter add dev $port ingress protocol ip flower ip_proto udp dst_port 4791 action drop
  tc filter add dev $port ingress protocol ipv6 flower ip_proto udp dst_port 4791 action drop; done'
loses 1 1024
answers 198.51.100.2 || fail "the firewall drops more than RoCE"
on-host switch 'tc qdisc del dev rdma1 ingress; tc qdisc del dev rdma2 ingress'

echo a link flap
on-host switch ip link set rdma1 down
await_state PORT_DOWN
answers guest2 || fail "the control network is down too"
on-host switch ip link set rdma1 up
await_state PORT_ACTIVE
exchanges 1 4096 || fail "$(</tmp/client)"

echo a silent host
on-host switch 'ip link set control2 nomaster; ip link set rdma2 nomaster'
! answers guest2 || fail "guest2 answers"
loses_rdma=$(answers 198.51.100.2 || echo yes)
is "$loses_rdma $(port guest2 state)" 'yes PORT_ACTIVE'
on-host switch 'ip link set control2 master control; ip link set rdma2 master rdma'

echo a router
on-host switch 'ip link del rdma; echo 1 >/proc/sys/net/ipv4/ip_forward
  ip address add 198.51.100.254/24 dev rdma1; ip address add 203.0.113.254/24 dev rdma2'
on-host guest2 'ip address del 198.51.100.2/24 dev eth1; ip address add 203.0.113.2/24 dev eth1
  ip route add 198.51.100.0/24 via 203.0.113.254'
ip route add 203.0.113.0/24 via 198.51.100.254
exchanges 1 4096 || fail "$(</tmp/client)"
! exchanges 0 1024 || fail "a link-local GID crosses the router"
echo passed
