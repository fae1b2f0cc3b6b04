// The high-level calls that reduce rows: sums and extremes, softmax, and the norms.
#pragma once

#include "ascsim/ascendc/high_level/operands.h"
#include "kernel_tiling/kernel_tiling.h"

ASCSIM_BEGIN_API

// A letter for each axis: R is reduced, and A is kept.
namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

enum class ReducePattern : uint8_t { AR, RA };

struct SumParams {
  uint32_t outter = 1;
  uint32_t inner;
  uint32_t n;
};
using MeanParams = SumParams;

enum class SoftmaxMode : uint8_t { SOFTMAX_NORMAL };

struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};

struct SoftMaxShapeInfo {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
};

struct LayerNormPara {
  uint32_t aLength;
  uint32_t rLength;
  uint32_t rLengthWithPadding;
};
using NormalizePara = LayerNormPara;

struct LayerNormConfig {
  bool isNoBeta = false;
  bool isNoGamma = false;
  bool isOnlyOutput = false;
  bool isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM{};

struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false;
  bool isNoGamma = false;
  bool isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM{};
inline constexpr NormalizeConfig NLCFG_NOBETA{ReducePattern::AR, -1, true};
inline constexpr NormalizeConfig NLCFG_NOGAMMA{ReducePattern::AR, -1, false, true};
inline constexpr NormalizeConfig NLCFG_NOOPT{ReducePattern::AR, -1, true, true};

struct WelfordUpdateParam {
  uint32_t rnLength;
  uint32_t abLength;
  uint32_t abComputeLength;
  float nRec;
};

struct WelfordUpdateConfig {
  bool isInplace = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG{};

struct WelfordFinalizePara {
  uint32_t rnLength;
  uint32_t abLength;
  uint32_t headCount;
  uint32_t headCountLength;
  uint32_t tailCount;
  uint32_t tailCountLength;
  float abRec;
  float rRec;
  float rRecWithCorrection;
};

struct WelfordFinalizeConfig {
  bool isCorrection = false;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG{};

namespace sim {

template <unsigned Types, typename pattern, typename T>
void fold_by_pattern(const HighLevel& high, Fold fold, const LocalTensor<T>& dst,
                     const LocalTensor<T>& src, const uint32_t* shape, bool is_padded,
                     bool spoils_src) {
  require<T, Types>();
  if (__NPU_ARCH__ == 2201) check_range(high.call, "srcInnerPad", is_padded ? 1 : 0, 1, 1);
  // 3510 takes the rows as adjacent, whatever it is told.
  fold_matrix(high, fold, std::is_same_v<pattern, AscendC::Pattern::Reduce::AR>, term(dst),
              term(src), {shape[0], shape[1], ASCSIM_BY_ARCH(padded<T>(shape[1]), shape[1])},
              spoils_src);
}

// The tiling only says how CANN splits the work, and is made again if it has another shape.
template <bool isDataFormatNZ, typename T>
Matrix softmax_rows(const Call& call, const SoftmaxConfig& config, const LocalTensor<T>& src,
                    SoftMaxShapeInfo shape, [[maybe_unused]] Site site) {
  require<T, floats>();
  if constexpr (isDataFormatNZ) ASCSIM_LACKS(a softmax in the NZ format);
  if (shape.srcM == 0 || shape.srcK == 0) {
    const ShapeInfo info = src.GetShapeInfo();
    check_range(call, "without a SoftMaxShapeInfo, the rank in src's SetShapeInfo",
                info.originalShapeDim, 1, 8);
    if (info.originalShapeDim == 0 || info.shapeDim == 0) return {};
    shape = {1, info.shape[info.shapeDim - 1], 1, info.originalShape[info.originalShapeDim - 1]};
    for (int axis = 0; axis + 1 < info.originalShapeDim; ++axis) {
      shape.oriSrcM *= info.originalShape[axis];
    }
  }
  if (config.oriSrcM != 0) shape = {shape.srcM, shape.srcK, config.oriSrcM, config.oriSrcK};
  check_rows(call, bytes_of<T>(shape.srcK), ONE_BLK_SIZE);
  check_range(call, "oriSrcK", shape.oriSrcK, 0, shape.srcK);
  return {shape.oriSrcM, shape.oriSrcK < shape.srcK ? shape.oriSrcK : shape.srcK, shape.srcK};
}

template <bool is_absent, typename T>
Term term_unless(const LocalTensor<T>& tensor) {
  return is_absent ? Term{} : term(tensor);
}

inline Samples samples_of(const WelfordFinalizePara& para, bool corrects, const Term& counts) {
  const bool is_even = para.tailCountLength == 0 && !counts.tensor;
  return {para.abLength,
          is_even ? para.abLength : para.headCountLength,
          is_even ? para.rnLength : para.headCount,
          para.tailCount,
          counts,
          para.rRec,
          corrects ? para.rRecWithCorrection : para.rRec};
}

}  // namespace sim

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_BY_PATTERN(Name, fold, types)                                                \
  ASCSIM_HIGH_LEVEL((typename T, typename pattern, bool isReuseSource = false), Name,       \
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src, ),               \
                    (const uint32_t* srcShape, bool srcInnerPad, ),                         \
                    sim::fold_by_pattern<(types), pattern>(high, sim::Fold::fold, dst, src, \
                                                           srcShape, srcInnerPad, isReuseSource))
#define ASCSIM_SOFTMAX(more, Name, before, ...)                                                 \
  ASCSIM_HIGH_LEVEL(                                                                            \
      (typename T, ASCSIM_LIST more bool isReuseSource = false, bool isBasicBlock = false,      \
       bool isDataFormatNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG,          \
       typename U = T),                                                                         \
      Name, (const LocalTensor<T>& dst, ASCSIM_LIST before, ),                                  \
      (const SoftMaxTiling& /*tiling*/, const SoftMaxShapeInfo& shape = {}, ), using sim::term; \
      sim::softmax(high, {term(dst), term(src), __VA_ARGS__},                                   \
                   sim::softmax_rows<isDataFormatNZ>(high.call, config, src, shape, site)))
// NOLINTEND(bugprone-macro-parentheses)

ASCSIM_BY_PATTERN(ReduceSum, sum, sim::sum_types)
ASCSIM_BY_PATTERN(ReduceMean, mean, sim::set_of<float>)
ASCSIM_BY_PATTERN(ReduceProd, product, sim::set_of<float>)
ASCSIM_BY_PATTERN(ReduceMax, max, sim::extreme_types | sim::on_3510(sim::bf16 | sim::short_ints))
ASCSIM_BY_PATTERN(ReduceMin, min, sim::extreme_types | sim::on_3510(sim::bf16 | sim::short_ints))
ASCSIM_BY_PATTERN(ReduceAny, max, (sim::set_of<uint8_t, float>))
ASCSIM_BY_PATTERN(ReduceAll, min, (sim::set_of<uint8_t, float>))

ASCSIM_HIGH_LEVEL((typename T, int32_t reduceDim = -1, bool isReuseSource = false,
                   bool isBasicBlock = false),
                  Sum, (const LocalTensor<T>& dst, const LocalTensor<T>& src, ),
                  (const SumParams& params, ),
                  sim::fold_matrix({high.call, high.work, false,
                                    sim::bytes_of<T>(params.n) <= ONE_REPEAT_BYTE_SIZE},
                                   sim::Fold::sum, true, sim::term(dst), sim::term(src),
                                   {params.outter, params.n, params.inner}, false))
ASCSIM_HIGH_LEVEL((typename T, typename accType = T, bool isReuseSource = false,
                   bool isBasicBlock = false, int32_t reduceDim = -1),
                  Mean, (const LocalTensor<T>& dst, const LocalTensor<T>& src, ),
                  (const MeanParams& params, ),
                  sim::fold_matrix({high.call, high.work, std::is_same_v<accType, float>},
                                   sim::Fold::mean, true, sim::term(dst), sim::term(src),
                                   {params.outter, params.n, params.inner}, false))

ASCSIM_SOFTMAX((), SoftMax, (const LocalTensor<T>& src), {})
ASCSIM_SOFTMAX((), SoftMax,
               (const LocalTensor<U>& sum, const LocalTensor<U>& max, const LocalTensor<T>& src),
               term(sum), term(max))
ASCSIM_SOFTMAX((), SimpleSoftMax,
               (const LocalTensor<U>& inSum, const LocalTensor<U>& inMax,
                const LocalTensor<T>& src),
               {}, {}, term(inSum), term(inMax), {}, true, true)
ASCSIM_SOFTMAX((bool isUpdate = false, ), SoftmaxFlashV2,
               (const LocalTensor<U>& sum, const LocalTensor<U>& max, const LocalTensor<T>& src,
                const LocalTensor<T>& expMax, const LocalTensor<U>& inSum,
                const LocalTensor<U>& inMax),
               term(sum), term(max), sim::term_unless<!isUpdate>(inSum),
               sim::term_unless<!isUpdate>(inMax), term(expMax), false)

#undef ASCSIM_BY_PATTERN
#undef ASCSIM_SOFTMAX

ASCSIM_HIGH_LEVEL(
    (typename T, bool isBasicBlock = false), RmsNorm,
    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma, ),
    (T epsilon, const RmsNormTiling& tiling, ),
    sim::Normalization tensors{
        sim::term(dst), sim::term(src), sim::term(gamma), {}, epsilon, false};
    tensors.reciprocal = tiling.reciprocalOfHLength; tensors.includes_padding = true;
    sim::normalize(high, tensors,
                   {tiling.bLength * tiling.sLength, tiling.originalHLength, tiling.hLength}))

ASCSIM_HIGH_LEVEL(
    (typename T, bool isReuseSource = false), LayerNorm,
    (const LocalTensor<T>& y, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
     const LocalTensor<T>& x, const LocalTensor<T>& gamma, const LocalTensor<T>& beta, ),
    (T epsilon, const LayerNormTiling& tiling, ), using sim::term;
    sim::normalize(high,
                   {term(y),
                    term(x),
                    term(gamma),
                    term(beta),
                    epsilon,
                    true,
                    {},
                    {},
                    term(mean),
                    term(variance)},
                   {tiling.bLength * tiling.sLength, tiling.originalHLength, tiling.hLength}))

ASCSIM_HIGH_LEVEL((typename U, typename T, bool isReuseSource = false,
                   const LayerNormConfig& config = LNCFG_NORM),
                  LayerNorm,
                  (const LocalTensor<T>& y, const LocalTensor<float>& mean,
                   const LocalTensor<float>& rstd, const LocalTensor<T>& x,
                   const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon, ),
                  (const LayerNormPara& para, const LayerNormSeparateTiling& /*tiling*/, ),
                  using sim::term;
                  using sim::term_unless;
                  sim::normalize(high,
                                 {term(y),
                                  term(x),
                                  term_unless<config.isNoGamma>(gamma),
                                  term_unless<config.isNoBeta>(beta),
                                  epsilon,
                                  true,
                                  {},
                                  {},
                                  term(mean),
                                  term_unless<config.isOutputRstd>(rstd),
                                  term_unless<!config.isOutputRstd>(rstd)},
                                 {para.aLength, para.rLength, para.rLengthWithPadding}))

ASCSIM_HIGH_LEVEL((typename U, typename T, bool isReuseSource = false,
                   const NormalizeConfig& config = NLCFG_NORM),
                  Normalize,
                  (const LocalTensor<T>& y, const LocalTensor<float>& rstd,
                   const LocalTensor<float>& mean, const LocalTensor<float>& variance,
                   const LocalTensor<T>& x, const LocalTensor<U>& gamma,
                   const LocalTensor<U>& beta, ),
                  (float epsilon, const NormalizePara& para, ), using sim::term;
                  using sim::term_unless;
                  sim::normalize(high,
                                 {term(y),
                                  term(x),
                                  term_unless<config.isNoGamma>(gamma),
                                  term_unless<config.isNoBeta>(beta),
                                  epsilon,
                                  true,
                                  term(mean),
                                  term(variance),
                                  {},
                                  {},
                                  term(rstd)},
                                 {para.aLength, para.rLength, para.rLengthWithPadding}))

ASCSIM_HIGH_LEVEL((typename T, typename U, bool isReuseSource = false,
                   const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG),
                  WelfordUpdate,
                  (const LocalTensor<U>& newMean, const LocalTensor<U>& newVariance,
                   const LocalTensor<U>& mean, const LocalTensor<U>& variance,
                   const LocalTensor<T>& x, ),
                  (const WelfordUpdateParam& para, ), using sim::term;
                  sim::welford_update(high, {term(newMean), term(newVariance)},
                                      {term(mean), term(variance)}, term(x), para.abComputeLength,
                                      config.isInplace ? para.abComputeLength : para.abLength,
                                      para.nRec))

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a list of parameters.
#define ASCSIM_FINALIZE(more, counts)                                                             \
  ASCSIM_HIGH_LEVEL(                                                                              \
      (bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG), \
      WelfordFinalize,                                                                            \
      (const LocalTensor<float>& mean, const LocalTensor<float>& variance,                        \
       const LocalTensor<float>& means, const LocalTensor<float>& variances, ASCSIM_LIST more),   \
      (const WelfordFinalizePara& para, ), using sim::term;                                       \
      sim::welford_finalize(high, {term(mean), term(variance)}, {term(means), term(variances)},   \
                            sim::samples_of(para, config.isCorrection, counts)))
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_FINALIZE((), {})
ASCSIM_FINALIZE((const LocalTensor<int32_t>& counts, ), term(counts))
#undef ASCSIM_FINALIZE

ASCSIM_END_API
