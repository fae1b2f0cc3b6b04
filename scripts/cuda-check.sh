#!/usr/bin/env bash
# cuda-check.sh FOLDER [options of bench.cuda]
# Builds the CUDA back end, tests it on the GPU and runs the benchmark, with no network. FOLDER comes
# from cuda-deps.sh. It writes only under build/cuda. A part that fails leaves its output in the report,
# and does not stop the others.
set -euo pipefail
deps=$(realpath -e "${1:?usage: cuda-check.sh FOLDER [options of bench.cuda]}")
shift
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
work=$PWD/build/cuda
export CMAKE_PREFIX_PATH=$work/deps/usr PYTHONPATH=$work/python${PYTHONPATH:+:$PYTHONPATH}
export CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)} PYTHONUNBUFFERED=1

pip_install() {
  "$python" "$(echo "$deps"/wheels/pip-*.whl)/pip" install -q --no-index --no-deps --no-compile \
    --upgrade --root-user-action ignore --target "$work/python" "$@"
}

echo "Building in $work"
mkdir -p "$work/deps"
cmake -E chdir "$work/deps" cmake -E tar xf "$deps/libraries.tar.gz"
pip_install "$deps"/wheels/*.whl
cmake -S . -B "$work/cpp" --log-level=NOTICE -DFUSEDOPS_CUDA=ON -DFUSEDOPS_TESTS=ON
cmake --build "$work/cpp" --target cuda_check fusedops_cli >"$work/build.log" &
cpp=$!
pip_install --no-build-isolation -C build-dir="$work/wheel" -C cmake.define.FUSEDOPS_CUDA=ON .
wait $cpp || { cat "$work/build.log"; exit 1; }

failed=()
# part NAME COMMAND...
part() { "${@:2}" || failed+=("$1"); }
# The same, under a heading, for a command that does not print Markdown.
quoted() {
  printf '## %s\n\n```\n' "$1"
  part "$@"
  printf '```\n\n'
}
sanitize() {
  compute-sanitizer --tool "$1" --error-exitcode 1 "$work/cpp/tests/cuda_check" 23 | sed '/^|\|^$/d'
}

{
  part cases "$work/cpp/tests/cuda_check"
  for tool in memcheck racecheck synccheck; do quoted "compute-sanitizer: $tool" sanitize $tool; done
  quoted Python "$python" -m pytest -q -p no:cacheprovider tests/python/test_cuda.py
  quoted "Command line" "$work/cpp/bin/fusedops" demo --device cuda
  part benchmark env FUSEDOPS_RESULTS="$work" "$python" -m bench.cuda --json "$work/bench.json" "$@"
  printf '\nIt took %d s.\n' $SECONDS
  printf 'Failed: %s\n' "${failed[@]:-nothing}"
  [ ${#failed[@]} -eq 0 ]
} 2>&1 | tee "$work/report.md"
