# shellcheck shell=bash
# Makes the guest's kernel and initramfs from the distribution's kernel package. Needs common.sh.

kernel_metapackage=linux-image-amd64
kernel_arguments='console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check tsc=reliable'
guest_modules=(virtio_pci 9pnet_virtio 9p overlay dummy veth crc32_generic rdma_rxe rdma_ucm
  virtio_net bridge sch_ingress sch_netem cls_flower act_gact)
guest_scripts=(guest-network guest-on-host guest-serve)

# download_kernel [APT_OPTION…]
download_kernel() {
  local package
  package=$(LC_ALL=C apt-cache "$@" depends "$kernel_metapackage" |
    awk '$1 == "Depends:" && $2 ~ /^linux-image-/ { print $2 }') &&
    [[ $package ]] && apt-get "$@" download "$package"
}

fill_kernel() {
  need_programs check apt-get dpkg-deb depmod modprobe xz
  say "fetching the guest's kernel (once)"
  if ! download_kernel &>/dev/null; then
    # The system's package lists are absent or stale, and only root may refresh those.
    local private=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/lists")
    mkdir -p lists/partial
    apt-get "${private[@]}" -qq update || true
    download_kernel "${private[@]}" -qq || die "apt can't download Debian's $kernel_metapackage"
  fi
  dpkg-deb -x ./*.deb tree
  [[ -d tree/lib ]] || ln -s usr/lib tree/lib
  cp tree/boot/vmlinuz-* kernel

  local release module
  release=$(ls tree/lib/modules)
  depmod -b tree "$release"
  mkdir modules
  modprobe -C /dev/null -d "$PWD/tree" -S "$release" --show-depends -a "${guest_modules[@]}" |
    sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++' |
    while read -r module; do
      xz -dcf "$module" >"modules/${module##*/}"
      echo "${module##*/}"
    done >modules/order
  rm -rf tree lists ./*.deb
  decompress_kernel
}

# An emulated CPU spends seconds on what takes the host a moment, and QEMU boots a plain ELF too.
# The offsets are those of setup_sects and payload_offset in the x86 boot protocol.
decompress_kernel() {
  local start=$((($(od -An -tu1 -j497 -N1 kernel) + 1) * 512 + $(od -An -tu4 -j584 -N4 kernel)))
  if xz -dc --single-stream < <(tail -c "+$((start + 1))" kernel) >plain 2>/dev/null; then
    mv plain kernel
  fi
  rm -f plain
}

fill_initramfs() {
  mkdir -p tree/bin
  cp "$busybox" tree/bin/busybox
  install -m 755 "${lib:?}/guest-init" tree/init
  install -m 755 "${guest_scripts[@]/#/$lib/}" tree
  cp -r "$kernel_folder/modules" tree
  (cd tree && find . | "$busybox" cpio -o -H newc 2>/dev/null) >initramfs
  rm -r tree
}

# /dev/kvm can open and yet run nothing, as in some nested machines. With no root file system,
# a kernel that does run panics at once, and QEMU exits.
fill_kvm_verdict() {
  if timeout --foreground -s KILL 5 "${machine[@]}" -append "$kernel_arguments" -accel kvm -m 256M \
    -serial file:console </dev/null &>/dev/null &&
    grep -q 'Unable to mount root' console; then
    touch works
  fi
}

# Sets machine (QEMU's command line, up to the kernel), initramfs and accelerator.
# shellcheck disable=SC2034  # for the caller
prepare_image() {
  local busybox kernel_folder verdict
  busybox=$(command -v busybox)
  if ldd "$busybox" &>/dev/null; then die "$busybox is not static; install busybox-static"; fi
  # Keyed by the distribution's release, not the package's version, so a warm cache needs no apt.
  kernel_folder=$(cat /etc/os-release "${BASH_SOURCE[0]}" | cached guest-kernel fill_kernel)
  initramfs=$(cat - "$busybox" "$lib/guest-init" "${guest_scripts[@]/#/$lib/}" <<<"$kernel_folder" |
    cached guest-initramfs fill_initramfs)/initramfs
  machine=(qemu-system-x86_64 -nodefaults -no-user-config -display none -nic none -no-reboot
    -cpu max -kernel "$kernel_folder/kernel")

  accelerator=tcg,thread=multi
  if [[ -w /dev/kvm ]]; then
    verdict=$(cached guest-kvm fill_kvm_verdict </proc/sys/kernel/random/boot_id)
    if [[ -e $verdict/works ]]; then accelerator=kvm; fi
  fi
}
