// RMSNorm of 4096 x 8192 halves, quantised to int8, in seven steps of tuning.

#include "queues.h"

namespace calibration {
namespace {

using Floats = LocalTensor<float>;
using Register = Reg::RegTensor<float>;
using Reg::LoadDist;
using Reg::StoreDist;

constexpr uint32_t width = 8192;
constexpr uint32_t lanes = 64;
constexpr float eps = 1e-6F;

struct Tile {
  LocalTensor<int8_t> y;
  LocalTensor<half> x;
  Floats gamma, wide, work, sum;
  uint32_t rows;
};

void by_calls(const Tile& t) {
  Cast(t.wide, t.x, RoundMode::CAST_NONE, width);
  Mul(t.work, t.wide, t.wide, width);
  ReduceSum(t.sum, t.work, t.x.ReinterpretCast<float>(), width);
  Duplicate(t.work, t.sum, width);
  Muls(t.work, t.work, 1.0F / width, width);
  Adds(t.work, t.work, eps, width);
  Sqrt(t.work, t.work, width);
  Div(t.wide, t.wide, t.work, width);
  Mul(t.work, t.wide, t.gamma, width);
  Muls(t.work, t.work, 2.0F, width);
  Adds(t.work, t.work, 1.0F, width);
  Cast(t.work.ReinterpretCast<half>(), t.work, RoundMode::CAST_NONE, width);
  Cast(t.y, t.work.ReinterpretCast<half>(), RoundMode::CAST_RINT, width);
}

constexpr Reg::CastTrait widens{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                Reg::MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
constexpr Reg::CastTrait narrows{Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT,
                                 Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

__simd_callee__ inline void load_wide(Register& to, __ubuf__ half* from, Reg::MaskReg& mask) {
  Reg::RegTensor<half> narrow;
  Reg::LoadAlign<half, LoadDist::DIST_UNPACK_B16>(narrow, from);
  Reg::Cast<float, half, widens>(to, narrow, mask);
}

__simd_callee__ inline void load_squares(Register& to, __ubuf__ half* from, Reg::MaskReg& mask) {
  load_wide(to, from, mask);
  Reg::Mul(to, to, to, mask);
}

__simd_callee__ inline void store_first(__ubuf__ float* to, Register& value, Reg::MaskReg& mask) {
  Reg::StoreAlign<float, StoreDist::DIST_FIRST_ELEMENT_B32>(to, value, mask);
}

/// With one running sum for each row.
__simd_vf__ void find_roots(__ubuf__ float* roots, __ubuf__ half* x, uint32_t rows) {
  Register sum;
  Register squares;
  Reg::MaskReg all = Reg::CreateMask<float>();
  for (uint32_t row = 0; row < rows; ++row) {
    Reg::Duplicate(sum, 0.0F);
    for (uint32_t at = 0, left = width; at < width; at += lanes) {
      Reg::MaskReg mask = Reg::UpdateMask<float>(left);
      load_squares(squares, x + row * width + at, mask);
      Reg::Add(sum, sum, squares, all);
    }
    Reg::Reduce<Reg::ReduceType::SUM>(sum, sum, all);
    Reg::Muls(sum, sum, 1.0F / width, all);
    Reg::Adds(sum, sum, eps, all);
    Reg::Sqrt(sum, sum, all);
    store_first(roots + row, sum, all);
  }
}

/// The two halves of a row are added, and each register of that is summed by itself.
__simd_vf__ void find_sums_by_folding(__ubuf__ float* sums, __ubuf__ half* x, uint32_t rows) {
  Register low;
  Register high;
  Reg::MaskReg all = Reg::CreateMask<float>();
  for (uint32_t row = 0; row < rows; ++row) {
    for (uint32_t i = 0, left = width / 2; i < lanes; ++i) {
      Reg::MaskReg mask = Reg::UpdateMask<float>(left);
      load_squares(low, x + row * width + i * lanes, all);
      load_squares(high, x + row * width + width / 2 + i * lanes, mask);
      Reg::Add(low, low, high, all);
      Reg::Reduce<Reg::ReduceType::SUM>(low, low, all);
      store_first(sums + row * lanes + i, low, all);
    }
  }
  Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
  for (uint32_t row = 0; row < rows; ++row) {
    Reg::LoadAlign(low, sums + row * lanes);
    Reg::Reduce<Reg::ReduceType::SUM>(low, low, all);
    store_first(sums + row, low, all);
  }
}

/// A division, a root and two steps of Newton's method: a chain about as long as the original's.
__simd_vf__ void invert_roots(__ubuf__ float* sums) {
  Register mean;
  Register estimate;
  Register residual;
  Reg::MaskReg all = Reg::CreateMask<float>();
  Reg::LoadAlign(mean, sums);
  Reg::Muls(mean, mean, 1.0F / width, all);
  Reg::Adds(mean, mean, eps, all);
  Reg::Duplicate(estimate, 1.0F);
  Reg::Div(estimate, estimate, mean, all);
  Reg::Sqrt(estimate, estimate, all);
  for (int step = 0; step < 2; ++step) {
    Reg::Mul(residual, estimate, estimate, all);
    Reg::Mul(residual, residual, mean, all);
    Reg::Muls(residual, residual, -0.5F, all);
    Reg::Adds(residual, residual, 1.5F, all);
    Reg::Mul(estimate, estimate, residual, all);
  }
  Reg::StoreAlign(sums, estimate, all);
}

template <bool divides>
__simd_vf__ void quantise(__ubuf__ int8_t* y, __ubuf__ half* x, __ubuf__ float* gamma,
                          __ubuf__ float* roots, uint32_t rows) {
  Register root;
  Register values;
  Register weights;
  Reg::RegTensor<half> halves;
  Reg::RegTensor<int8_t> bytes;
  for (uint32_t row = 0; row < rows; ++row) {
    Reg::LoadAlign<float, LoadDist::DIST_BRC_B32>(root, roots + row);
    for (uint32_t at = 0, left = width; at < width; at += lanes) {
      Reg::MaskReg mask = Reg::UpdateMask<float>(left);
      load_wide(values, x + row * width + at, mask);
      Reg::LoadAlign(weights, gamma + at);
      divides ? Reg::Div(values, values, root, mask) : Reg::Mul(values, values, root, mask);
      Reg::Mul(values, values, weights, mask);
      Reg::Muls(values, values, 2.0F, mask);
      Reg::Adds(values, values, 1.0F, mask);
      Reg::Cast<half, float, narrows>(halves, values, mask);
      Reg::Cast<int8_t, half, narrows>(bytes, halves, mask);
      Reg::StoreAlign<int8_t, StoreDist::DIST_PACK4_B32>(y + row * width + at, bytes, mask);
    }
  }
}

template <bool folds>
void by_functions(const Tile& t) {
  __ubuf__ float* sums = t.sum.GetPhyAddr();
  if (folds) {
    asc_vf_call<find_sums_by_folding>(sums, t.x.GetPhyAddr(), t.rows);
    asc_vf_call<invert_roots>(sums);
  } else {
    asc_vf_call<find_roots>(sums, t.x.GetPhyAddr(), t.rows);
  }
  asc_vf_call<quantise<!folds>>(t.y.GetPhyAddr(), t.x.GetPhyAddr(), t.gamma.GetPhyAddr(), sums,
                                t.rows);
}

struct RmsQuant {
  decltype(by_calls)* compute;
  int buffers = 1;
  uint32_t tile_rows = 1;
  bool reloads_gamma = false;

  void run(std::int64_t rows, GM_ADDR x, GM_ADDR parameters, GM_ADDR y) const {
    const uint32_t count = tile_rows * width;
    TPipe pipe;
    Inlet<half> input;
    Inlet<half> gamma;
    Outlet<int8_t> output;
    input.open(pipe, buffers, count);
    gamma.open(pipe, 1, width);
    output.open(pipe, buffers, count);
    Tile tile{{}, {}, scratch<float>(pipe, width), {}, {}, {}, tile_rows};
    if (compute == by_calls) {
      tile.wide = scratch<float>(pipe, width);
      tile.work = scratch<float>(pipe, width);
    }
    tile.sum = scratch<float>(pipe, tile_rows * lanes);
    for (const uint32_t scale_or_offset : {2 * width, 3 * width}) {
      static_cast<void>(global<half>(parameters).GetValue(scale_or_offset));
    }

    const std::int64_t first = GetBlockIdx() * rows * width;
    for (std::int64_t at = first; at < first + rows * width; at += count) {
      const bool loads_gamma = reloads_gamma || at == first;
      if (loads_gamma) gamma.request(global<half>(parameters), width);
      input.request(global<half>(x)[at], count);
      tile.x = input.take();
      if (loads_gamma) Cast(tile.gamma, gamma.take(), RoundMode::CAST_NONE, width);
      tile.y = output.take();
      compute(tile);
      input.give_back();
      if (loads_gamma) gamma.give_back();
      output.finish();
      output.send(global<int8_t>(y)[at], count);
    }
  }
};

}  // namespace

Rows rms_quant_rows(int shrink) {
  const auto row = [&](const std::string& step, int blocks, const RmsQuant& kernel) {
    // Shrunk as far as the others, these would have little but first and last tiles.
    const int less = blocks == 1 ? shrink_of_one_core : (shrink + 1) / 2;
    const std::int64_t rows = 4096 / less;
    return Row{"rmsq_950_" + step, blocks, rows * width * 2,
               [=](GM_ADDR x, GM_ADDR y, GM_ADDR z) { kernel.run(rows / blocks, x, y, z); }, less};
  };
  return {row("0", 1, {by_calls, 1, 1, true}),
          row("1", 1, {by_calls}),
          row("2", all_cores, {by_calls}),
          row("3", all_cores, {by_functions<false>}),
          row("4", all_cores, {by_functions<false>, 2}),
          row("5", all_cores, {by_functions<false>, 2, 4}),
          row("6", all_cores, {by_functions<true>, 2, 4})};
}

}  // namespace calibration
