#!/usr/bin/env bash
# Usage: scripts/simulate infiniband applications_test.sh PREFIX PYTHON
#
# Runs packaged programs and libraries, unmodified, over the install in PREFIX, on both links.
# PYTHON has an mpi4py that was built for the MPICH ABI.
set -euo pipefail
here=$(realpath -- "$(dirname -- "$0")") prefix=$1 python=$2
scalapack=$(echo /usr/lib/*/scalapack/mpich-tests)
cd "${SIMULATOR_FOLDER:?run this under scripts/simulate}"
simulated_verbs=${LD_LIBRARY_PATH%%:*}/libibverbs.so.1
export LD_LIBRARY_PATH=$prefix/lib:$LD_LIBRARY_PATH CANDOR_LOG=trace

fail() { tail -n 40 output; echo "failed on $CANDOR_LINK: $*" && exit 1; }

# run COMMAND…: on four ranks, which must have gone through Candor. They share a host, since only then
# do they know to share this machine's cores.
run() {
  MPIR_CVAR_NOLOCAL=1 timeout 300 "$prefix/bin/mpiexec" -hosts node1 -n 4 "$@" >output 2>errors || { tail -n 20 errors && fail "$*"; }
  grep -q "connected to rank . over $CANDOR_LINK" errors || fail "$* did not use Candor"
  ! grep -E '^candor: (warning|error)' errors || fail "$* gave a report"
}

# shellcheck disable=SC2046  # these are lists of options
"$prefix/bin/mpicc" -o hdf5_write "$here/hdf5_write.c" $(pkg-config --cflags-only-I --libs-only-L hdf5-mpich) -lhdf5
cp "$scalapack"/*.dat .

for link in tcp verbs; do
  export CANDOR_LINK=$link
  # Its RPATH leads to the MPICH and the libibverbs that came with it.
  run -genv LD_PRELOAD "$prefix/lib/libmpi.so.12 $simulated_verbs" "$python" "$here/with_mpi4py.py"
  grep -qx 'all right' output || fail mpi4py

  rm -f rows.h5
  run ./hdf5_write rows.h5
  h5dump -d rows -b LE -o rows.bin rows.h5 >/dev/null
  od -An -v -td4 -w4 rows.bin | awk '$1 != NR - 1 { exit 1 } END { exit NR != 400000 }' || fail HDF5

  for routine in xdlu xdllt xdqr xdinv xdls xzlu; do
    run "$scalapack/$routine"
    grep -qE '^ *[1-9][0-9]* tests completed and passed' output || fail "$routine passed nothing"
    ! grep -qE '^ *[1-9][0-9]* tests completed and failed' output || fail "$routine"
  done
  echo "passed on $link"
done
