// GELU, and GELU with five more operations, over 8192 x 8192 floats. Unrolling by a pragma does not
// show on the host, so those rows have the same kernels as the ones before them.

#include "rows.h"

namespace calibration {
namespace {

using Floats = LocalTensor<float>;
using Register = Reg::RegTensor<float>;

constexpr std::int64_t pitch = 8192;
constexpr uint32_t width = 4096;
constexpr uint32_t tile = 2 * width;
constexpr float cubic = 0.044715F;
constexpr float slope = -1.595769F;

void gelu_by_calls(const Floats& y, const Floats& x) {
  const auto then = [] { PipeBarrier<PIPE_V>(); };
  Mul(y, x, x, tile), then();
  Mul(y, y, x, tile), then();
  Muls(y, y, cubic, tile), then();
  Add(y, y, x, tile), then();
  Muls(y, y, slope, tile), then();
  Exp(y, y, tile), then();
  Adds(y, y, 1.0F, tile), then();
  Div(y, x, y, tile);
}

__simd_callee__ inline void gelu(Register& y, Register& x, Reg::MaskReg& mask) {
  Reg::Mul(y, x, x, mask);
  Reg::Mul(y, y, x, mask);
  Reg::Muls(y, y, cubic, mask);
  Reg::Add(y, y, x, mask);
  Reg::Muls(y, y, slope, mask);
  Reg::Exp(y, y, mask);
  Reg::Adds(y, y, 1.0F, mask);
  Reg::Div(y, x, y, mask);
}

__simd_callee__ inline void five_more(Register& y, Register& x, Reg::MaskReg& mask) {
  Reg::Adds(y, x, 1.0F, mask);
  Reg::Mul(y, y, y, mask);
  Reg::Muls(y, y, -0.5F, mask);
  Reg::Adds(y, y, 2.0F, mask);
  Reg::Exp(y, y, mask);
}

__simd_callee__ inline void both(Register& y, Register& x, Reg::MaskReg& mask) {
  gelu(y, x, mask);
  five_more(y, y, mask);
}

template <auto formula, uint32_t step>
__simd_callee__ inline void loop(__ubuf__ float* out, __ubuf__ float* in) {
  Register x;
  Register y;
  for (uint32_t at = 0; at < tile; at += step) {
    uint32_t left = tile - at;
    Reg::MaskReg mask = Reg::UpdateMask<float>(left);
    Reg::LoadAlign(x, in + at);
    formula(y, x, mask);
    Reg::StoreAlign(out + at, y, mask);
  }
}

__simd_vf__ void two_loops(__ubuf__ float* out, __ubuf__ float* in) {
  loop<gelu, 64>(out, in);
  Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
  loop<five_more, 64>(out, out);
}

template <auto function>
void by_function(const Floats& y, const Floats& x) {
  asc_vf_call<function>(y.GetPhyAddr(), x.GetPhyAddr());
}

/// Each core has 256 rows of one half of the columns.
Row gelu_row(const std::string& id, int shrink, decltype(gelu_by_calls)* compute) {
  const std::int64_t rows = 256 / shrink;
  const auto kernel = [=](GM_ADDR x, GM_ADDR y, GM_ADDR) {
    const std::int64_t corner = GetBlockIdx() / 2 * rows * pitch + GetBlockIdx() % 2 * width;
    const auto slot = [](int which) { return local<float>(which * 32768, tile); };
    constexpr uint32_t gap = (pitch - width) * sizeof(float);
    pipeline(
        rows / 2, 2,
        [&](std::int64_t i, int b) {
          DataCopyPad(slot(b), global<float>(x)[corner + 2 * i * pitch],
                      DataCopyExtParams(2, width * sizeof(float), gap, 0, 0),
                      DataCopyPadExtParams<float>());
        },
        [&](std::int64_t, int b) { compute(slot(2 + b), slot(b)); },
        [&](std::int64_t i, int b) {
          DataCopyPad(global<float>(y)[corner + 2 * i * pitch], slot(2 + b),
                      DataCopyExtParams(2, width * sizeof(float), 0, gap, 0));
        });
  };
  return {id, all_cores, pitch * pitch * 4 / shrink, kernel, shrink, {.vf_fusion = false}};
}

}  // namespace

Rows gelu_rows(int shrink) {
  if (shrink > 1) shrink *= 2;  // These take longest to simulate.
  return {gelu_row("gelu_950_0", shrink, gelu_by_calls),
          gelu_row("gelu_950_1", shrink, by_function<loop<gelu, 64>>),
          gelu_row("gelu_950_2", shrink, by_function<loop<gelu, 64>>),
          gelu_row("gelu_eltwise_950_0", shrink, by_function<loop<both, 32>>),
          gelu_row("gelu_eltwise_950_1", shrink, by_function<loop<both, 64>>),
          gelu_row("gelu_eltwise_950_2", shrink, by_function<two_loops>),
          gelu_row("gelu_eltwise_950_3", shrink, by_function<two_loops>)};
}

}  // namespace calibration
