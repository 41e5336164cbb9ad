#!/usr/bin/env bash
# Usage: package_test.sh BUILD_DIR CACHE_DIR
#
# Makes the packages, and uses each as an ordinary user who can see neither the checkout nor the
# folders that it was built in. The tarball is also used with all of those in sight.
set -euo pipefail
here=$(realpath -- "$(dirname -- "$0")")
checkout=${here%/tests/install} build=$1 cache=$2
scratch=$(mktemp -d -p /var/tmp)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
cd "$scratch"

fail() { echo "failed: $*" && exit 1; }

cpack --config "$build/CPackConfig.cmake" -B packages >log || fail "$(cat log)"
mkdir elsewhere
tar -xf packages/candor-*.tar.gz -C elsewhere
[[ $(ls elsewhere) =~ ^candor-[0-9.]+$ ]] || fail "the tarball's top has $(ls elsewhere)"
! grep -rlF -e "$checkout/" -e "$build/" -e "$cache" -e "$scratch" elsewhere || fail "those remember the build"
dpkg-deb --extract packages/candor_*.deb deb
[[ $(cd deb && echo */*) == opt/candor ]] || fail "the .deb has files outside /opt/candor"
[[ $(dpkg-deb --field packages/candor_*.deb Depends) != *mpich* ]] || fail "the .deb needs another MPI"

cp "$here/use_install.sh" "$checkout/examples/ring.c" .
mkdir -m 777 home
if ((EUID == 0)); then
  isolate=(unshare --mount) user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
else
  isolate=(unshare --mount --map-root-user) user=()
fi
user+=(env -i PATH=/usr/bin:/bin HOME="$scratch/home")
"${user[@]}" bash use_install.sh "$scratch"/elsewhere/*
# shellcheck disable=SC2016  # the inner shell expands them
for prefix in "$scratch"/elsewhere/* /opt/candor; do
  "${isolate[@]}" bash -ec '
    for folder in "${@:1:3}"; do [[ ! -d $folder ]] || mount -t tmpfs none "$folder"; done
    mount --bind deb/opt /opt
    exec "${@:4}"' - "$cache" "$build" "$checkout" "${user[@]}" bash use_install.sh "$prefix"
done
