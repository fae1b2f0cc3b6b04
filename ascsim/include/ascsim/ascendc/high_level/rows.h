// More high-level calls on the rows of a matrix: running sums, dequantising, and softmax's
// gradient.
#pragma once

#include "ascsim/ascendc/high_level/statistics.h"

ASCSIM_BEGIN_API

struct CumSumConfig {
  bool isLastAxis = true;
  bool isReuseSource = false;
  bool outputLastRow = false;
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

struct CumSumInfo {
  uint32_t outter = 0;
  uint32_t inner = 0;
};

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
  uint32_t m;
  uint32_t n;
  uint32_t calCount;
};

namespace sim {

template <typename Scale, DeQuantMode mode, typename T, typename S>
void dequantize_by(const HighLevel& high, const LocalTensor<T>& dst,
                   const LocalTensor<int32_t>& src, const S& scale, DequantParams params,
                   [[maybe_unused]] Site site) {
  if constexpr (std::is_same_v<Scale, uint64_t>) {
    ASCSIM_LACKS(AscendDequant with packed scales);
  } else {
    require<Scale, set_of<float, bfloat16_t>>();
    check_range(high.call, "calCount", params.calCount, 1, params.n);
    const auto [m, n, count] = params;
    const bool is_folded = mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW && m == 1 && count > 0 &&
                           count == padded<T>(count) && n % count == 0;
    const Matrix shape = is_folded ? Matrix{n / count, count, count} : Matrix{m, count, n};
    dequantize(high, term(dst), term(src), term_as<Scale>(scale), shape, padded<T>(shape.pitch));
  }
}

template <bool isDataFormatNZ, typename T>
void softmax_gradient_of(const HighLevel& high, const LocalTensor<T>& dst,
                         const LocalTensor<T>& grad, const LocalTensor<T>& src, bool only_sums,
                         const SoftMaxShapeInfo& shape, Site site) {
  require<T, floats>();
  softmax_gradient(high, term(dst), term(grad), term(src),
                   softmax_rows<isDataFormatNZ>(high.call, {}, src, shape, site), only_sums);
}

}  // namespace sim

ASCSIM_HIGH_LEVEL((typename T, const CumSumConfig& config = defaultCumSumConfig), CumSum,
                  (const LocalTensor<T>& dst, const LocalTensor<T>& lastRow,
                   const LocalTensor<T>& src, ),
                  (const CumSumInfo& info, ), sim::require<T, sim::floats>();
                  sim::check_rows(high.call, sim::bytes_of<T>(info.inner), ONE_BLK_SIZE);
                  sim::running_sums(high, config.isLastAxis, sim::term(dst),
                                    sim::term_unless<!config.outputLastRow>(lastRow),
                                    sim::term(src), {info.outter, info.inner, info.inner}))

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define ASCSIM_DEQUANT(Scale)                                                                \
  ASCSIM_HIGH_LEVEL(                                                                         \
      (typename T, typename S, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW),     \
      AscendDequant,                                                                         \
      (const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, const Scale& deqScale, ), \
      (DequantParams params, ),                                                              \
      sim::dequantize_by<S, mode>(high, dst, src, deqScale, params, site))
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_DEQUANT(LocalTensor<S>)
ASCSIM_DEQUANT(S)
#undef ASCSIM_DEQUANT

ASCSIM_HIGH_LEVEL(
    (typename T, bool isReuseSource = false, bool isDataFormatNZ = false), SoftmaxGrad,
    (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src, ),
    (const SoftMaxTiling& /*tiling*/, bool isFront = false, const SoftMaxShapeInfo& shape = {}, ),
    sim::softmax_gradient_of<isDataFormatNZ>(high, dst, grad, src, isFront, shape, site))
ASCSIM_HIGH_LEVEL((typename T, bool isBasicBlock = false, bool isDataFormatNZ = false),
                  SoftmaxGradFront,
                  (const LocalTensor<T>& dst, const LocalTensor<T>& grad,
                   const LocalTensor<T>& src, ),
                  (const SoftMaxTiling& /*tiling*/, const SoftMaxShapeInfo& shape = {}, ),
                  sim::softmax_gradient_of<isDataFormatNZ>(high, dst, grad, src, true, shape, site))

ASCSIM_END_API
