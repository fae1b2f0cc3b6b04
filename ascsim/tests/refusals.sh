#!/usr/bin/env bash
# What an architecture lacks must not compile. Its twin must.
set -euo pipefail
compiler=$1
include=$(dirname "$0")/../include

compiles() {
  "$compiler" -std=c++17 -fsyntax-only -D__NPU_ARCH__="$1" -I"$include" -x c++ - 2>/dev/null <<END
#include "kernel_operator.h"
using namespace AscendC;
void kernel(LocalTensor<float> f, LocalTensor<half> h, LocalTensor<bfloat16_t> b,
            LocalTensor<uint8_t> bits, GlobalTensor<float> g) {
  $2;
}
END
}

# twins ARCH CODE ARCH CODE: the first must compile, and the second must not.
twins() {
  compiles "$1" "$2" || { echo "refused on $1: $2" && exit 1; }
  ! compiles "$3" "$4" || { echo "accepted on $3: $4" && exit 1; }
}
only_3510() { twins 3510 "$1" 2201 "$1"; }
reg() {
  local registers="using namespace Reg; RegTensor<float> x; RegTensor<bfloat16_t> y; MaskReg m;"
  twins 3510 "$registers $1" 3510 "$registers $2"
}

only_3510 "Mul(b, b, b, 8)"
only_3510 "Muls(b, b, bfloat16_t(1), 8)"
only_3510 "Compares(bits, b, bfloat16_t(0), CMPMODE::EQ, 128)"
only_3510 "Select(b, bits, b, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 8)"
only_3510 "Cast(h, b, RoundMode::CAST_RINT, 8)"
only_3510 "Copy(f, f, 8)"
only_3510 "Reg::RegTensor<float> x"
only_3510 "DataCopy(f, g, NdDmaParams<float, 1>{})"
twins 3510 "Exp(h, h, 8)" 3510 "Exp(b, b, 8)"
twins 2201 "Add(f, f, f, 8)" 2201 "Add(f, f, h, 8)"
twins 2201 "PipeBarrier<PIPE_V>()" 2201 "PipeBarrier<PIPE_S>()"
only_3510 "LocalTensor<int64_t> l; Add(l, l, l, 8)"
only_3510 "Cast(f.ReinterpretCast<fp8_e5m2_t>(), f, RoundMode::CAST_RINT, 8)"
only_3510 "Simt::GetThreadIdx()"
twins 2201 "Tanh(h, h, 8)" 2201 "Tanh(b, b, 8)"
reg "Muls(x, x, 2, m)" "Muls(y, y, 2, m)"
reg "Add<float, MaskMergeMode::MERGING>(x, x, x, m)" "Mul<float, MaskMergeMode::MERGING>(x, x, x, m)"
reg "Cast<bfloat16_t, float, LayoutZMrgZRndRSatNS>(y, x, m)" "Cast<bfloat16_t, float, layoutZMrgZ>(y, x, m)"
