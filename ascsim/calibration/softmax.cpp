// Softmax of each row of 128 x 128 floats that are in UB already.

#include <array>

#include "rows.h"

namespace calibration {
namespace {

using Floats = LocalTensor<float>;
using Register = Reg::RegTensor<float>;
using Reg::ReduceType;

constexpr uint32_t length = 128;
constexpr uint32_t lanes = 64;

void by_calls(const Floats& y, const Floats& x, const Floats& work) {
  for (uint32_t at = 0; at < length * length; at += length) {
    ReduceMax(y[at], x[at], work[at], length);
    Duplicate(work[at], y[at], length);
    Sub(y[at], x[at], work[at], length);
    Exp(y[at], y[at], length);
    ReduceSum(work[at], y[at], work[at], length);
    Duplicate(work[at], work[at], length);
    Div(y[at], y[at], work[at], length);
  }
}

/// Calls `body(column, mask)` for each register of a row.
template <bool updates_mask, class Body>
__simd_callee__ inline void along_row(Reg::MaskReg& all, Body body) {
  uint32_t left = length;
  for (uint32_t column = 0; column < length; column += lanes) {
    Reg::MaskReg mask = updates_mask ? Reg::UpdateMask<float>(left) : all;
    body(column, mask);
  }
}

template <ReduceType type>
__simd_callee__ inline void accumulate(Register& total, Register& value, Reg::MaskReg& mask) {
  if constexpr (type == ReduceType::MAX) {
    Reg::Max(total, total, value, mask);
  } else {
    Reg::Add(total, total, value, mask);
  }
}

/// The maximum is taken off before the exponential, and the sum divides.
template <ReduceType type>
__simd_callee__ inline void apply(Register& value, Register& total, Reg::MaskReg& mask) {
  if constexpr (type == ReduceType::MAX) {
    Reg::ExpSub(value, value, total, mask);
  } else {
    Reg::Div(value, value, total, mask);
  }
}

/// Each step is a loop of its own, which passes its result through UB.
__simd_vf__ void by_steps(__ubuf__ float* y, __ubuf__ float* x, __ubuf__ float* work) {
  Register a;
  Register b;
  Reg::MaskReg all = Reg::CreateMask<float>();
  const auto then = [] { Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>(); };
  const auto step = [&](float* out, auto compute) {
    along_row<true>(all, [&](uint32_t i, Reg::MaskReg& mask) {
      compute(i, mask);
      Reg::StoreAlign(out + i, a, mask);
    });
    then();
  };
  const auto reduce_and_spread = [&]<ReduceType type>(float* out, float* in) {
    Reg::Duplicate(b, 0.0F);
    along_row<true>(all, [&](uint32_t i, Reg::MaskReg& mask) {
      Reg::LoadAlign(a, in + i);
      accumulate<type>(b, a, mask);
    });
    Reg::Reduce<type>(b, b, all);
    Reg::StoreAlign(out, b, all);
    then();
    Reg::LoadAlign(b, out);
    Reg::Duplicate(a, b, all);
    step(out, [](uint32_t, Reg::MaskReg&) {});
  };
  for (uint32_t at = 0; at < length * length; at += length) {
    const auto load_both = [&](float* in, uint32_t i) {
      Reg::LoadAlign(a, in + at + i);
      Reg::LoadAlign(b, work + at + i);
    };
    reduce_and_spread.operator()<ReduceType::MAX>(work + at, x + at);
    step(y + at, [&](uint32_t i, Reg::MaskReg& mask) { load_both(x, i), Reg::Sub(a, a, b, mask); });
    step(y + at, [&](uint32_t i, Reg::MaskReg& mask) {
      Reg::LoadAlign(a, y + at + i), Reg::Exp(a, a, mask);
    });
    reduce_and_spread.operator()<ReduceType::SUM>(work + at, y + at);
    step(y + at, [&](uint32_t i, Reg::MaskReg& mask) { load_both(y, i), Reg::Div(a, a, b, mask); });
  }
}

/// One of the two passes, over `rows` rows at a time.
template <ReduceType type, int rows, bool updates_mask>
__simd_callee__ inline void merged_pass(__ubuf__ float* out, __ubuf__ float* in) {
  std::array<Register, rows> totals;
  std::array<Register, rows> values;
  Reg::MaskReg all = Reg::CreateMask<float>();
  for (uint32_t at = 0; at < length * length; at += rows * length) {
    for (Register& total : totals) Reg::Duplicate(total, 0.0F);
    along_row<updates_mask>(all, [&](uint32_t i, Reg::MaskReg& mask) {
      for (int r = 0; r < rows; ++r) Reg::LoadAlign(values[r], in + at + r * length + i);
      for (int r = 0; r < rows; ++r) accumulate<type>(totals[r], values[r], mask);
    });
    for (Register& total : totals) Reg::Reduce<type>(total, total, all);
    for (Register& total : totals) Reg::Duplicate(total, total, all);
    along_row<updates_mask>(all, [&](uint32_t i, Reg::MaskReg& mask) {
      for (int r = 0; r < rows; ++r) {
        Reg::LoadAlign(values[r], in + at + r * length + i);
        apply<type>(values[r], totals[r], mask);
        Reg::StoreAlign(out + at + r * length + i, values[r], mask);
      }
    });
  }
}

template <int rows, bool updates_mask>
__simd_vf__ void merged(__ubuf__ float* y, __ubuf__ float* x, __ubuf__ float* work) {
  merged_pass<ReduceType::MAX, rows, updates_mask>(work, x);
  Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
  merged_pass<ReduceType::SUM, rows, updates_mask>(y, work);
}

template <auto function>
void by_function(const Floats& y, const Floats& x, const Floats& work) {
  asc_vf_call<function>(y.GetPhyAddr(), x.GetPhyAddr(), work.GetPhyAddr());
}

Row row(const std::string& id, decltype(by_calls)* compute) {
  return {id,
          1,
          32,
          [=](GM_ADDR, GM_ADDR, GM_ADDR) {
            const auto matrix = [](int i) {
              return local<float>(i * length * length * sizeof(float), length * length);
            };
            compute(matrix(1), matrix(0), matrix(2));
          },
          1,
          {.vf_fusion = false}};
}

}  // namespace

Rows softmax_rows() {
  return {row("softmax_950_0", by_calls),
          row("softmax_950_1", by_function<by_steps>),
          row("softmax_950_2", by_function<merged<1, true>>),
          row("softmax_950_3", by_function<merged<2, true>>),
          row("softmax_950_4", by_function<merged<1, false>>),
          row("softmax_950_5", by_function<merged<2, false>>)};
}

}  // namespace calibration
