#!/usr/bin/env bash
# npu-report.sh CHECK PYTHON REPORT [options of bench.npu]
# Runs the cases and the benchmark on the package in ASCEND_CUSTOM_OPP_PATH. A part that fails leaves
# its output in the report, and does not stop the other.
set -uo pipefail
check=$1 python=$2 report=$3
shift 3

{
  status=0
  "$check" || status=1
  "$python" -m bench.npu "$@" || status=1
  exit $status
} 2>&1 | tee "$report"
status=$?
echo "The report is $report"
exit $status
