#!/usr/bin/env bash
# Usage: use_install.sh PREFIX, beside ring.c. Does what docs/install.md and docs/running.md say.
set -Eeuo pipefail
trap 'echo "failed with $prefix: $BASH_COMMAND"; cat output errors' ERR
prefix=$1 source=$PWD/ring.c
cd "$(mktemp -d -p "$HOME")"

mkdir modules
ln -s "$prefix"/share/modulefiles/candor/* modules/candor
eval "$(MODULEPATH=$PWD/modules modulecmd bash load candor)"
[[ $(command -v mpicc) == "$prefix/bin/mpicc" ]]
unset LD_LIBRARY_PATH

# runs_on_candor COMMAND…
runs_on_candor() {
  MPIR_CVAR_NOLOCAL=1 CANDOR_LINK=tcp CANDOR_LOG=info timeout 60 mpiexec -n 2 "$@" >output 2>errors
  grep -qx 'the token went round 2 ranks' output
  grep -q ' 1 TCP connections' errors
}

mpicc -o wrapped "$source"
runs_on_candor ./wrapped
ln -s "$prefix/bin/mpifort" linked-mpifort
./linked-mpifort -o halo "$prefix/share/candor/examples/halo.f90"
timeout 60 mpiexec -n 2 ./halo >/dev/null

# As containers start ranks, in shared memory and on the network.
contained=(unshare --map-root-user --mount sh -c 'mount -t tmpfs none /tmp && exec ./wrapped')
runs_on_candor "${contained[@]}"
[[ $(timeout 60 mpiexec -n 2 "${contained[@]}" 2>&1) == 'the token went round 2 ranks' ]]

# shellcheck disable=SC2046  # a list of options
cc -o configured "$source" $(pkg-config --cflags --libs candor)
runs_on_candor ./configured

cat >CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.21)
project(Ring C)
find_package(MPI REQUIRED)
add_executable(found $source)
target_link_libraries(found MPI::MPI_C)
EOF
cmake -B build >/dev/null
cmake --build build >/dev/null
runs_on_candor build/found

candor doctor >output || (($? == 1))
grep -q loopback output
LD_LIBRARY_PATH=$prefix/lib candor bench --link tcp --cases pingpong-8 --rounds 1 --seconds 0.01 >output 2>/dev/null
grep -qE '^pingpong-8 .*[0-9]x' output

man candor-doctor >output 2>/dev/null
grep -q -- --binary output
# shellcheck source=packaging/completion.sh
source "$prefix/share/bash-completion/completions/candor"
completes() {
  COMP_WORDS=(candor "$@") COMP_CWORD=$#
  _candor candor "${!#}"
  echo "${COMPREPLY[*]}"
}
[[ $(completes doc) == doctor && $(completes status --r) == --rank && $(completes explain mtt-s) == mtt-small ]]
echo "used $prefix"
