#!/usr/bin/env bash
# Runs clang-tidy on CMake's batches, and on each of the files that is in none.
# Usage: tidy.sh BUILD_FOLDER JOBS "FILE..." CLANG_TIDY [OPTION...]
set -euo pipefail
build=$1 jobs=$2
read -ra files <<<"$3"
shift 3

mapfile -t batches < <(find "$build" -name 'unity_*.cxx')
batched=$(sed -n "s|^#include \"$PWD/\(.*\)\"|\1|p" /dev/null "${batches[@]}")
# clang-tidy looks for its settings beside a batch, not beside the batch's files.
for folder in "$build"/src/ascend/CMakeFiles/fusedops_kernels_*.dir; do
  cp src/ascend/op_kernel/.clang-tidy "$folder"
done
printf '%s\n' "${batches[@]}" "${files[@]}" | grep -vxF "$batched" |
  xargs -n 1 -P "$jobs" "$@" -p "$build" --quiet
