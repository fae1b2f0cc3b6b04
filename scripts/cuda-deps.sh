#!/usr/bin/env bash
# cuda-deps.sh FOLDER
# Fills a folder with all that cuda-check.sh needs beyond the CUDA toolkit, CMake, PyTorch and Triton.
# Run it on Debian or Ubuntu with a network. The GPU's machine needs the same kind of processor, and a
# system that is no older.
set -euo pipefail
folder=$(realpath -m "${1:?usage: cuda-deps.sh FOLDER}")
if [ -e "$folder" ]; then
  echo "$folder exists; remove it, or name another folder" >&2
  exit 1
fi
work=$folder.partial
rm -rf "$work"
mkdir -p "$work/packages"

packages=(libhwy-dev libfmt-dev libcli11-dev nlohmann-json3-dev libgtest-dev libgmock-dev librapidcheck-dev)
mapfile -t shared < <(apt-cache depends libhwy-dev libfmt-dev | sed -n 's/ *Depends: \(lib\(hwy\|fmt\)\)/\1/p')
(cd "$work/packages" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${packages[@]}" "${shared[@]}")
for package in "$work"/packages/*.deb; do dpkg -x "$package" "$work/packages"; done
tar -C "$work/packages" -czf "$work/libraries.tar.gz" usr
rm -r "$work/packages"
"${PYTHON:-python3}" -m pip download -q --only-binary :all: --python-version 3.10 -d "$work/wheels" \
  pip scikit-build-core pytest "fla-core>=0.6" exceptiongroup tomli
mv "$work" "$folder"
echo "Copy the checkout and $folder to the GPU's machine, and run scripts/cuda-check.sh FOLDER there."
