// The high-level calls that work element by element.
#pragma once

#include "ascsim/ascendc/high_level/operands.h"

ASCSIM_BEGIN_API

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameters.
// The second algorithm is the careful one.
#define ASCSIM_CHOICE(Name, first, second)        \
  enum class Name##Algo : uint8_t{first, second}; \
  struct Name##Config {                           \
    Name##Algo algo = Name##Algo::first;          \
    uint32_t iterationNum = 11;                   \
  };                                              \
  inline constexpr Name##Config default##Name##Config {}
ASCSIM_CHOICE(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION);
ASCSIM_CHOICE(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION);
ASCSIM_CHOICE(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION);
ASCSIM_CHOICE(Tanh, INTRINSIC, SUBSECTION_COMPENSATION);
ASCSIM_CHOICE(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION);
ASCSIM_CHOICE(Power, INTRINSIC, DOUBLE_FLOAT_TECH);
ASCSIM_CHOICE(Fmod, NORMAL, ITERATION_COMPENSATION);
#undef ASCSIM_CHOICE

namespace sim {

// Stands for the config of a call that has no choice of algorithm, or only isReuseSource.
struct NoChoice {
  bool isReuseSource = false;
  int algo = 0;
};
inline constexpr NoChoice no_choice{};

// The count that stands for all of the source.
struct WholeTensor {
  WholeTensor() = default;
  template <typename N, typename = std::enable_if_t<std::is_convertible_v<N, uint32_t>>>
  WholeTensor(N given) : count(static_cast<uint32_t>(given)) {}
  int64_t count = -1;
};

template <unsigned Types, typename T, typename U, typename... More>
void function_of(HighLevel high, Function function, bool careful, WholeTensor size, Site site,
                 const LocalTensor<T>& dst, const U& first, const More&... more) {
  require<T, Types>();
  high.careful = careful;
  if constexpr (is_tensor<U>) size.count = size.count < 0 ? first.GetSize(site) : size.count;
  apply_function(high, function, size.count < 0 ? dst.GetSize(site) : size.count, term(dst),
                 {term_as<T>(first), term_as<T>(more)...});
}

}  // namespace sim

#define ASCSIM_FUNCTION(head, Name, function, types, careful, before, ...)                      \
  ASCSIM_HIGH_LEVEL(head, Name, (const LocalTensor<T>& dst, ASCSIM_LIST before, ),              \
                    (sim::WholeTensor calCount = {}, ),                                         \
                    sim::function_of<(types)>(high, sim::Function::function, careful, calCount, \
                                              site, dst, __VA_ARGS__))
#define ASCSIM_CHOSEN(default_config) \
  (typename T, bool isReuseSource = false, const auto& config = default_config)
#define ASCSIM_IS_CAREFUL (std::bool_constant<static_cast<int>(config.algo) == 1>())
#define ASCSIM_OF_ONE_BY(Name, function, types, default_config)                            \
  ASCSIM_FUNCTION(ASCSIM_CHOSEN(default_config), Name, function, types, ASCSIM_IS_CAREFUL, \
                  (const LocalTensor<T>& src), src)
#define ASCSIM_OF_ONE(Name, function) ASCSIM_OF_ONE_BY(Name, function, sim::floats, sim::no_choice)
#define ASCSIM_OF_TWO_BY(Name, function, types, default_config, First, Second)             \
  ASCSIM_FUNCTION(ASCSIM_CHOSEN(default_config), Name, function, types, ASCSIM_IS_CAREFUL, \
                  (const First& src0, const Second& src1), src0, src1)
#define ASCSIM_OF_TWO(Name, function, types) \
  ASCSIM_OF_TWO_BY(Name, function, types, sim::no_choice, LocalTensor<T>, LocalTensor<T>)
#define ASCSIM_GELU(Name, function)                                                             \
  ASCSIM_FUNCTION((typename T, bool highPrecision = false, bool highPerformance = false), Name, \
                  function, sim::floats, false, (const LocalTensor<T>& src), src)
// NOLINTEND(bugprone-macro-parentheses)

ASCSIM_OF_ONE_BY(Sin, sin, sim::floats, defaultSinConfig)
ASCSIM_OF_ONE_BY(Cos, cos, sim::floats, defaultCosConfig)
ASCSIM_OF_ONE_BY(Atan, atan, sim::floats, defaultAtanConfig)
ASCSIM_OF_ONE_BY(Tanh, tanh, sim::floats, defaultTanhConfig)
ASCSIM_OF_ONE_BY(Erf, erf, sim::floats, defaultErfConfig)
ASCSIM_OF_ONE_BY(Sign, sign, sim::floats | sim::on_3510(sim::set_of<int64_t>), sim::no_choice)
ASCSIM_OF_ONE(Tan, tan)
ASCSIM_OF_ONE(Asin, asin)
ASCSIM_OF_ONE(Acos, acos)
ASCSIM_OF_ONE(Sinh, sinh)
ASCSIM_OF_ONE(Cosh, cosh)
ASCSIM_OF_ONE(Asinh, asinh)
ASCSIM_OF_ONE(Acosh, acosh)
ASCSIM_OF_ONE(Atanh, atanh)
ASCSIM_OF_ONE(Erfc, erfc)
ASCSIM_OF_ONE(Log, log)
ASCSIM_OF_ONE(Log2, log2)
ASCSIM_OF_ONE(Log10, log10)
ASCSIM_OF_ONE(Floor, floor)
ASCSIM_OF_ONE(Ceil, ceil)
ASCSIM_OF_ONE(Trunc, trunc)
ASCSIM_OF_ONE(Frac, frac)
ASCSIM_OF_ONE(Round, rint)
ASCSIM_GELU(Gelu, gelu)
ASCSIM_GELU(FasterGelu, faster_gelu)

namespace sim {
constexpr unsigned power_types = floats | set_of<int32_t> | on_3510(bf16 | short_ints | ints);
}
ASCSIM_OF_TWO_BY(Power, power, sim::power_types, defaultPowerConfig, LocalTensor<T>, LocalTensor<T>)
ASCSIM_OF_TWO_BY(Power, power, sim::power_types, defaultPowerConfig, LocalTensor<T>, sim::Given<T>)
ASCSIM_OF_TWO_BY(Power, power, sim::power_types, defaultPowerConfig, sim::Given<T>, LocalTensor<T>)
ASCSIM_OF_TWO_BY(Fmod, fmod, sim::floats, defaultFmodConfig, LocalTensor<T>, LocalTensor<T>)
ASCSIM_OF_TWO(Xor, bit_xor, (sim::set_of<int16_t, uint16_t>))
ASCSIM_OF_TWO(GeGLU, geglu, sim::floats)
ASCSIM_OF_TWO(ReGlu, reglu, sim::floats | sim::bf16)
ASCSIM_FUNCTION((typename T, bool isReuseSource = false), SwiGLU, swiglu, sim::floats, false,
                (const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta), src0, src1,
                beta)

// CANN sums a Taylor series of this many terms, and ascsim takes the limit.
ASCSIM_FUNCTION((typename T, uint8_t taylorExpandLevel, bool isReuseSource = false), Exp, exp,
                sim::floats, false, (const LocalTensor<T>& src), src)

ASCSIM_HIGH_LEVEL((typename T, bool isReuseSource = false), ClampMax,
                  (const LocalTensor<T>& dst, const LocalTensor<T>& src, ),
                  (T scalar, uint32_t calCount, ),
                  sim::function_of<sim::floats>(high, sim::Function::at_most, false, calCount, site,
                                                dst, src, scalar))
ASCSIM_HIGH_LEVEL((typename T, bool isReuseSource = false), ClampMin,
                  (const LocalTensor<T>& dst, const LocalTensor<T>& src, ),
                  (T scalar, uint32_t calCount, ),
                  sim::function_of<sim::floats>(high, sim::Function::at_least, false, calCount,
                                                site, dst, src, scalar))
ASCSIM_HIGH_LEVEL(
    (typename T, bool isReuseSource = false), AscendQuant,
    (const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, ),
    (float scale, float offset, sim::WholeTensor calCount = {}, ),
    sim::apply_function(high, sim::Function::quantize,
                        calCount.count < 0 ? src.GetSize(site) : calCount.count, sim::term(dst),
                        {sim::term(src), sim::term_as<float>(scale), sim::term_as<float>(offset)}))

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t dataSize, const T& beta,
           ASCSIM_SITE) {
  sim::function_of<sim::floats>({ASCSIM_CALL}, sim::Function::swish, false, dataSize, site, dst,
                                src, beta);
}

template <typename T>
void Arange(const LocalTensor<T>& dst, T firstValue, T diffValue, int32_t count, ASCSIM_SITE) {
  sim::function_of<sim::index_types>({ASCSIM_CALL}, sim::Function::progression, false, count, site,
                                     dst, firstValue, diffValue);
}

template <typename T>
void ArithProgression(const LocalTensor<T>& dst, T firstValue, T diffValue, int32_t count,
                      ASCSIM_SITE) {
  Arange(dst, firstValue, diffValue, count, site);
}

#if __NPU_ARCH__ == 3510
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameters.
// The calls that only 3510 has take their config first.
#define ASCSIM_CONFIGURED(Name, function, types, before, ...)                                     \
  using Name##Config = sim::NoChoice;                                                             \
  ASCSIM_FUNCTION(                                                                                \
      (const sim::NoChoice& config = sim::no_choice, typename T, typename U = T, typename S = T), \
      Name, function, types, false, before, __VA_ARGS__)
#define ASCSIM_TEST(Name, function) \
  ASCSIM_CONFIGURED(Name, function, sim::any_type, (const LocalTensor<U>& src), src)
#define ASCSIM_LOGIC(Name, function)                   \
  ASCSIM_CONFIGURED(Name, function, sim::set_of<bool>, \
                    (const LocalTensor<U>& src0, const LocalTensor<U>& src1), src0, src1)
#define ASCSIM_BITWISE(Name, function)             \
  ASCSIM_CONFIGURED(Name, function, sim::all_ints, \
                    (const LocalTensor<T>& src0, const LocalTensor<T>& src1), src0, src1)
// NOLINTEND(bugprone-macro-parentheses)

ASCSIM_OF_TWO(Hypot, hypot, sim::floats | sim::bf16)
ASCSIM_TEST(IsNan, is_nan)
ASCSIM_TEST(IsInf, is_inf)
ASCSIM_TEST(LogicalNot, logical_not)
ASCSIM_LOGIC(LogicalAnd, logical_and)
ASCSIM_LOGIC(LogicalOr, logical_or)
ASCSIM_LOGIC(LogicalXor, logical_xor)
ASCSIM_BITWISE(BitwiseAnd, bit_and)
ASCSIM_BITWISE(BitwiseOr, bit_or)
ASCSIM_BITWISE(BitwiseXor, bit_xor)
ASCSIM_CONFIGURED(BitwiseNot, bit_not, sim::all_ints, (const LocalTensor<T>& src), src)
ASCSIM_CONFIGURED(Rint, rint, sim::floats, (const LocalTensor<T>& src), src)
ASCSIM_CONFIGURED(Fma, fma, sim::floats,
                  (const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                   const LocalTensor<T>& src2),
                  src0, src1, src2)
ASCSIM_CONFIGURED(Clamp, clamp, sim::extremum_types,
                  (const LocalTensor<T>& src, const U& min, const S& max), src, min, max)

template <typename T, typename U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t calCount,
              ASCSIM_SITE) {
  sim::function_of<sim::any_type>({ASCSIM_CALL}, sim::Function::is_finite, false, calCount, site,
                                  dst, src);
}

template <typename T, typename U, typename S, typename V>
void Where(const LocalTensor<T>& dst, const U& src0, const S& src1, const LocalTensor<V>& condition,
           uint32_t count, ASCSIM_SITE) {
  sim::function_of<sim::any_type>({ASCSIM_CALL}, sim::Function::where, false, count, site, dst,
                                  src0, src1, condition);
}

#undef ASCSIM_BITWISE
#undef ASCSIM_LOGIC
#undef ASCSIM_TEST
#undef ASCSIM_CONFIGURED
#endif

#undef ASCSIM_GELU
#undef ASCSIM_OF_TWO
#undef ASCSIM_OF_TWO_BY
#undef ASCSIM_OF_ONE
#undef ASCSIM_OF_ONE_BY
#undef ASCSIM_IS_CAREFUL
#undef ASCSIM_CHOSEN
#undef ASCSIM_FUNCTION

ASCSIM_END_API
