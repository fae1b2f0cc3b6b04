#!/usr/bin/env bash
# Unpacks Debian's arm64 packages into a folder, and leaves the system's own apt state alone.
# Usage: arm-sysroot.sh FOLDER PACKAGE...
set -euo pipefail
sysroot=$(realpath -m "$1")
shift
[ ! -d "$sysroot" ] || exit 0

echo "Unpacking into $sysroot, for arm64: $*"
work=$sysroot.partial
rm -rf "$work"
mkdir -p "$work/lists/partial"
cd "$work"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$work"
  -o Dir::State::lists="$work/lists" -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
"${apt[@]}" download "$@"
for package in *.deb; do dpkg -x "$package" root; done
mv root "$sysroot"
rm -rf "$work"
