#!/usr/bin/env bash
# Installs a build, moves the install, and builds the examples against it by CMake and pkg-config.
set -euo pipefail
build=$1
example=$(cd "$(dirname "$0")/../../examples/cpp" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# prints TEXT COMMAND...: the command must succeed, and print that.
prints() {
  "${@:2}" >"$work/output"
  diff - "$work/output" <<<"$1"
}
# flags_of ARGUMENTS...: sets `flags` to pkg-config's.
flags_of() {
  local text
  text=$(pkg-config "$@")
  read -ra flags <<<"$text"
}

cmake --install "$build" --prefix "$work/first"
mv "$work/first" "$work/prefix"
expected='silu_mul: -0.269 0.000 1.462 3.523
layer_norm_fwd: -1.342 -0.447 0.447 1.342
mul_no_nan: x2 has type float16; expected float32, the type of x1'

cmake -S "$example" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build "$work/build"
prints "$expected" "$work/build/example"

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name fusedops.pc)")
export PKG_CONFIG_PATH
flags_of --cflags --libs fusedops
for string_abi in 0 1; do
  "${CXX:-c++}" -std=c++17 -Wall -Wextra -Werror -D_GLIBCXX_USE_CXX11_ABI=$string_abi \
    "$example/main.cpp" "${flags[@]}" -o "$work/example"
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir fusedops) prints "$expected" "$work/example"
done

kernel=$example/../ascsim
cmake -S "$kernel" -B "$work/kernel" -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build "$work/kernel"
"$work/kernel/axpy"
for arch in 2201 3510; do
  flags_of --cflags --libs ascsim-$arch
  "${CXX:-c++}" -std=c++17 -Wall -Wextra -Werror -D_GLIBCXX_USE_CXX11_ABI=$((arch == 2201)) \
    "$kernel/axpy.cpp" "${flags[@]}" -o "$work/axpy"
  "$work/axpy"
done

cmake -S "$example/../aclnn" -B "$work/aclnn" -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build "$work/aclnn"
flags_of --cflags --libs fusedops-acl
"${CXX:-c++}" -std=c++11 -Wall -Wextra -Werror "$example/../aclnn/silu_mul.cpp" "${flags[@]}" \
  -o "$work/aclnn/by_pkg_config"
flags_of --cflags fusedops-acl
"${CC:-cc}" -std=gnu99 -Wall -Wextra -Werror "$(dirname "$0")/by_dlopen.c" "${flags[@]}" -ldl \
  -o "$work/aclnn/by_dlopen"
ASCEND_CUSTOM_OPP_PATH=$(pkg-config --variable=custom_opp_path fusedops-acl)
export ASCEND_CUSTOM_OPP_PATH
for device in cpu sim:910b sim:950; do
  while read -r program result; do
    FUSEDOPS_DEVICE=$device prints "$result" "$work/aclnn/$program"
  done <<END
silu_mul -0.269 0.000 1.462 3.523
by_pkg_config -0.269 0.000 1.462 3.523
mul_no_nan 0.000 1.000 0.000 2.000
layer_norm_fwd -0.981 -0.327 0.788 2.363
by_dlopen 1.000 -2.000 0.333
END
done
# Nothing has a name of CANN's where a compiler or the loader looks by default.
found=$(find "$work/prefix" -maxdepth 2 '(' -name 'acl*' -o -name 'libcust*' ')')
test -z "$found"

"$work/prefix/bin/fusedops" info
