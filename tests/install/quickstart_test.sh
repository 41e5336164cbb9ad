#!/usr/bin/env bash
# On a machine without apt, the quickstart turns to conda-forge, or says what it lacks for that.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin" "$work/checkout"
cp -r "$(dirname -- "$0")/../../scripts" "$work/checkout"
ln -s /usr/bin/* "$work/bin"
rm -f "$work"/bin/{apt-get,micromamba,mamba,conda}

expect_failure_with() {
  if PATH=$work/bin "$work/checkout/scripts/quickstart" >"$work/output" 2>&1; then exit 1; fi
  cat "$work/output"
  grep -q -e "$1" "$work/output"
}

expect_failure_with 'needs micromamba, mamba or conda on PATH'
printf '#!/bin/sh\necho "mamba got: $*"\nexit 1\n' >"$work/bin/mamba"
chmod +x "$work/bin/mamba"
expect_failure_with 'mamba got: create .* --override-channels -c conda-forge .*sysroot_linux-64=2.28'
