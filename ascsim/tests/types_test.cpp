// The types of 4, 8 and 64 bits, saturation, and the scalar unit.

#include <cmath>
#include <limits>

#include "support.h"

namespace {

using namespace kit;

using Longs = std::vector<int64_t>;
using Bytes = std::vector<uint8_t>;
constexpr float unbounded = std::numeric_limits<float>::infinity();

template <typename To, typename From>
std::vector<To> casted(RoundMode mode, const std::vector<From>& values) {
  return result_of<To>(
      values.size(), [&](auto dst, auto src) { Cast(dst, src, mode, values.size()); }, values);
}

ARCH_TEST(Casts, Of64BitsRoundOnce) {
  // Through a double, this would come to lie halfway between two floats.
  constexpr int64_t above_tie = (1LL << 60) + (1LL << 36) + 1;
  EXPECT_THAT(casted<float>(RoundMode::CAST_RINT, Longs{above_tie, above_tie - 1}),
              ElementsAre(0x1.000002p60F, 0x1p60F));
  EXPECT_THAT(casted<float>(RoundMode::CAST_CEIL, Longs{(1LL << 60) + 1, -(1LL << 60) - 1}),
              ElementsAre(0x1.000002p60F, -0x1p60F));
  EXPECT_THAT(casted<int64_t>(RoundMode::CAST_FLOOR, Floats{-2.5, 0x1p40F, 1e30F}),
              ElementsAre(-3, 1LL << 40, INT64_MAX));
  EXPECT_THAT(casted<int32_t>(RoundMode::CAST_NONE, Longs{1LL << 31, -5}),
              ElementsAre(INT32_MAX, -5));
  EXPECT_THAT(casted<int64_t>(RoundMode::CAST_NONE, std::vector{-7, INT32_MAX}),
              ElementsAre(-7, INT32_MAX));
}

ARCH_TEST(Casts, FromInt32ToHalfTakeTheDequantScale) {
  const auto scaled = [](auto dst, auto src) {
    SetDeqScale(half(0.25));
    Cast(dst, src, RoundMode::CAST_NONE, 2);
  };
  EXPECT_THAT(result_of<half>(2, scaled, std::vector{6, -200000}), ElementsAre(1.5F, -49984.0F));
  expect_twins(Kind::unset_state, [](bool mended) {
    if (mended) SetDeqScale(half(1));
    FAULTY(Cast(slot<half>(0), slot<int32_t>(1), RoundMode::CAST_NONE, 8));
  });
}

ARCH_TEST(Casts, PackInt4WithTheEvenElementLow) {
  std::vector<half> values(130, 1);
  values[0] = -1.5;
  values[1] = 100;
  values[129] = -100;
  const auto pack = [](auto dst, auto src) {
    Cast(dst.template ReinterpretCast<int4b_t>(), src, RoundMode::CAST_RINT, 130);
  };
  const Bytes packed = result_of<uint8_t>(65, pack, values);
  EXPECT_THAT((Bytes{packed[0], packed[1], packed[64]}), ElementsAre(0x7E, 0x11, 0x81));
  const auto unpack = [](auto dst, auto src) {
    Cast(dst, src.template ReinterpretCast<int4b_t>()[128], RoundMode::CAST_NONE, 2);
  };
  EXPECT_THAT(result_of<half>(2, unpack, packed), ElementsAre(1.0F, -8.0F));
}

ARCH_TEST(Saturation, FollowsBit48) {
  const std::vector<half> values{60000, -60000, std::nanf("")};
  const auto doubled = [](auto dst, auto src) {
    SetSaturationFlag<SaturationMode::FLOAT>(true);
    EXPECT_EQ((GetCtrlSpr<48, 48>()), 0);
    Add(dst, src, src, 3);
  };
  EXPECT_THAT(result_of<half>(3, doubled, values), ElementsAre(65504.0F, -65504.0F, 0.0F));
  EXPECT_THAT(result_of<half>(
                  2, [](auto dst, auto src) { Add(dst, src, src, 2); }, values),
              ElementsAre(unbounded, -unbounded));
}

ARCH_TEST(Fused, ApplyReluAndNarrow) {
  const std::vector<half> a{1.5, -4, 100};
  const std::vector<half> b{1, 1, 100};
  EXPECT_THAT(
      result_of<half>(3, [](auto... t) { SubRelu(t..., 3); }, a, b), ElementsAre(0.5F, 0.0F, 0.0F));
  EXPECT_THAT(
      result_of<int8_t>(3, [](auto... t) { AddReluCast(t..., 3); }, a, b), ElementsAre(2, 0, 127));
  EXPECT_THAT(
      result_of<int8_t>(3, [](auto... t) { MulCast(t..., 3); }, a, b), ElementsAre(2, -4, 127));
}

ARCH_TEST(Operators, ComputeAllOfTheResult) {
  const auto subtract = [](auto dst, auto a, auto b) {
    dst.SetSize(2);
    dst = a - b;
  };
  EXPECT_THAT(result_of<float>(2, subtract, Floats{5, 1}, Floats{2, 3}), ElementsAre(3, -2));
}

// The values on CANN's pages.
ARCH_TEST(Scalars, CountBits) {
  EXPECT_EQ(GetBitCount<0>(0xFFFF), 48);
  EXPECT_EQ(ScalarGetCountOfValue<1>(0xFFFF), 16);
  EXPECT_EQ(GetSFFValue<1>(0), -1);
  EXPECT_EQ(GetSFFValue<1>(0xFF00), 8);
  EXPECT_EQ(GetSFFValue<0>(0xFF), 8);
  EXPECT_EQ(CountBitsCntSameAsSignBit(1), 62);
  EXPECT_EQ(CountBitsCntSameAsSignBit(0x00F0000000000000), 7);
  EXPECT_EQ(CountLeadingZero(0x0FFFFFFFFFFFFFFF), 4);
  EXPECT_EQ((ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(2.5F)), 3);
  EXPECT_EQ(NumericLimits<half>::Lowest(), -65504.0F);
  EXPECT_EQ(NumericLimits<float>::Min(), std::numeric_limits<float>::min());
  EXPECT_EQ(NumericLimits<int8_t>::Max(), 127);
}

ARCH_TEST(Scalars, DivideByAMagicNumber) {
  for (const uint32_t divisor : {1U, 3U, 7U, 64U, 1000003U}) {
    uint32_t magic = 0;
    uint32_t shift = 0;
    GetUintDivMagicAndShift(magic, shift, divisor);
    for (const uint64_t x : {0U, 6U, 7U, 2000005U, 0x7FFFFFFFU}) {
      EXPECT_EQ(((x * magic >> 32) + x) >> shift, x / divisor);
    }
  }
}

#if __NPU_ARCH__ == 3510
template <typename Small, typename From = float>
Bytes encoded(RoundMode mode, const std::vector<From>& values, bool saturates = false) {
  const auto cast = [&](auto dst, auto src) {
    SetCtrlSpr<48, 48>(saturates ? 0 : 1);
    Cast(dst.template ReinterpretCast<Small>(), src, mode, values.size());
  };
  return result_of<uint8_t>(sim::bytes_of<Small>(values.size()), cast, values);
}

ARCH_TEST(Casts, ToFp8RoundToEvenAndOverflowAsTold) {
  const Floats values{1, 17, 19, -0x1p-9F, 0x1p-10F, 448, 464, 465, -unbounded};
  EXPECT_THAT(encoded<fp8_e4m3fn_t>(RoundMode::CAST_RINT, values),
              ElementsAre(0x38, 0x58, 0x5A, 0x81, 0, 0x7E, 0x7E, 0x7F, 0xFF));
  EXPECT_THAT(
      encoded<fp8_e4m3fn_t>(RoundMode::CAST_RINT, Floats{465, -unbounded, std::nanf("")}, true),
      ElementsAre(0x7E, 0xFE, 0));
  EXPECT_THAT(encoded<fp8_e5m2_t>(RoundMode::CAST_RINT, Floats{1, 57344, 61440, 0x1p-16F}),
              ElementsAre(0x3C, 0x7B, 0x7C, 1));
}

ARCH_TEST(Casts, ToHiFloat8TaperTheirPrecision) {
  const Floats values{0,   1,       1.0625,   2,        0.5,      -4,    16,
                      256, 0x1p15F, 0x1p-15F, 0x1p-16F, 0x1p-22F, 40960, std::nanf("")};
  EXPECT_THAT(
      encoded<hifloat8_t>(RoundMode::CAST_ROUND, values),
      ElementsAre(0, 0x08, 0x09, 0x10, 0x18, 0xA0, 0x40, 0x60, 0x6E, 0x7E, 7, 1, 0x6F, 0x80));
}

template <typename Small>
void expect_round_trip(RoundMode mode) {
  const Bytes all = counting<uint8_t>(256);
  const auto widen = [](auto dst, auto src) {
    Cast(dst, src.template ReinterpretCast<Small>(), RoundMode::CAST_NONE, 256);
  };
  const Floats wide = result_of<float>(256, widen, all);
  const Bytes back = encoded<Small>(mode, wide);
  for (const uint8_t bits : all) {
    EXPECT_TRUE(back[bits] == bits || std::isnan(wide[bits])) << int{bits};
  }
}

ARCH_TEST(Casts, KeepEveryFloatOfEightBits) {
  expect_round_trip<fp8_e4m3fn_t>(RoundMode::CAST_RINT);
  expect_round_trip<fp8_e5m2_t>(RoundMode::CAST_RINT);
  expect_round_trip<hifloat8_t>(RoundMode::CAST_ROUND);
}

ARCH_TEST(Casts, ToFp4Saturate) {
  const std::vector<bfloat16_t> values{0.5, -6, 2.5, unbounded};
  EXPECT_THAT(encoded<fp4x2_e2m1_t>(RoundMode::CAST_RINT, values), ElementsAre(0xF1, 0x74));
  EXPECT_THAT(encoded<fp4x2_e2m1_t>(RoundMode::CAST_CEIL, values), ElementsAre(0xF1, 0x75));
  EXPECT_THAT(encoded<fp4x2_e1m2_t>(RoundMode::CAST_RINT, values), ElementsAre(0xF2, 0x77));
}

ARCH_TEST(Integers, Of64BitsAreExact) {
  constexpr int64_t large = (1LL << 62) + 1;
  const Longs a{large, -7, large};
  const Longs b{1, 2, large - 1};
  EXPECT_THAT(result_of<int64_t>(
                  3, [](auto... t) { Add(t..., 3); }, a, b),
              ElementsAre(large + 1, -5, INT64_MIN + 1));
  EXPECT_THAT(
      result_of<int64_t>(3, [](auto... t) { Div(t..., 3); }, a, b), ElementsAre(large, -3, 1));
  EXPECT_THAT(result_of<int64_t>(
                  2, [](auto... t) { ShiftRight(t..., 2); }, a, b),
              ElementsAre(1LL << 61, -2));
  EXPECT_THAT(result_of<int64_t>(
                  1, [](auto dst, auto src) { ReduceSum(dst, src, slot<int64_t>(5), 2); }, a),
              ElementsAre(large - 7));
  EXPECT_THAT(result_of<int64_t>(
                  1, [](auto dst, auto src) { ReduceMin(dst, src, slot<int64_t>(5), 2); },
                  Longs{large, large - 1}),
              ElementsAre(large - 1));
}

ARCH_TEST(Integers, Of8BitsWrapUnlessBit53IsSet) {
  const std::vector<int8_t> values(256, 100);
  for (const int saturates : {0, 1}) {
    const auto add = [&](auto dst, auto src) {
      SetCtrlSpr<53, 53>(saturates);
      Adds(dst, src, 100, 256);
    };
    EXPECT_THAT(result_of<int8_t>(256, add, values), testing::Each(saturates == 1 ? 127 : -56));
  }
}

constexpr BinaryConfig scalar_first{0};

ARCH_TEST(Scalars, StandOnEitherSideOrInATensor) {
  const Floats a{8, 2};
  const Floats b{4, 1};
  EXPECT_THAT(
      result_of<float>(2, [](auto dst, auto src) { Divs(dst, 16, src, 2); }, a), ElementsAre(2, 8));
  EXPECT_THAT(result_of<float>(2, [](auto... t) { Subs(t..., 2); }, a, b), ElementsAre(4, -2));
  EXPECT_THAT(result_of<float>(
                  2, [](auto... t) { Subs<float, true, scalar_first>(t..., 2); }, a, b),
              ElementsAre(4, 7));
}

ARCH_TEST(Complex, Multiply) {
  const std::vector<complex64> values{{3, 4}};
  const complex64 square =
      result_of<complex64>(1, [](auto dst, auto src) { Mul(dst, src, src, 1); }, values).at(0);
  EXPECT_THAT((Floats{square.real, square.imag}), ElementsAre(-7, 24));
  EXPECT_THAT(
      result_of<float>(1, [](auto dst, auto src) { Abs(dst, src, 1); }, values), ElementsAre(5));
}

using Pair = Reg::RegTensor<int64_t, Reg::RegTraitNumTwo>;

ARCH_TEST(Pairs, HoldSixtyFourLongLanesAsLowAndHighWords) {
  Longs values = counting<int64_t>(64);
  for (int64_t& value : values) value = value * (1LL << 33) - value;
  const auto kernel = [](auto dst, auto src) {
    __VEC_SCOPE__ {
      Pair x;
      Pair index;
      uint32_t count = 50;
      Reg::MaskReg mask = Reg::UpdateMask<int64_t, Reg::RegTraitNumTwo>(count);
      Reg::LoadAlign(x, src.GetPhyAddr());
      Reg::Arange(index, 1);
      Reg::Add(x, x, index, mask);
      Reg::StoreAlign(dst.GetPhyAddr(), x, mask);
      Reg::Reduce(index, x, mask);
      Reg::Store(dst.GetPhyAddr(50), index, 1);
      Reg::StoreAlign(dst.template ReinterpretCast<int32_t>().GetPhyAddr(104),
                      reinterpret_cast<Reg::RegTensor<int32_t>&>(x.reg[1]), mask);
    }
  };
  const auto padded = [&](auto dst, auto src) {
    Duplicate(dst, int64_t{0}, 128);
    kernel(dst, src);
  };
  const Longs result = result_of<int64_t>(54, padded, values);
  for (int64_t i = 0; i < 50; ++i) EXPECT_EQ(result[i], (i << 33) + 1);
  EXPECT_EQ(result[50], (49LL * 25 << 33) + 50);
  EXPECT_EQ(result[53], 4 + (6LL << 32));
}

ARCH_TEST(Pairs, AreGatheredComparedAndCast) {
  static constexpr Reg::CastTrait to_float{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                           Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
  Longs values = counting<int64_t>(64);
  for (int64_t& value : values) value <<= 34;
  const auto kernel = [](auto dst, auto src) {
    __VEC_SCOPE__ {
      Pair x;
      Reg::RegTensor<int32_t> index;
      Reg::RegTensor<float> y;
      Reg::MaskReg all = Reg::CreateMask<float>();
      Reg::MaskReg large;
      Reg::Arange<int32_t, Reg::IndexOrder::DECREASE_ORDER>(index, 0);
      Reg::Gather(x, src.GetPhyAddr(), reinterpret_cast<Reg::RegTensor<uint32_t>&>(index), all);
      Reg::Compares<int64_t, CMPMODE::GT>(large, x, 9LL << 34, all);
      Reg::Cast<float, int64_t, to_float>(y, x, large);
      Reg::StoreAlign(dst.GetPhyAddr(), y, all);
    }
  };
  const Floats result = result_of<float>(64, kernel, values);
  for (int i = 0; i < 64; ++i) EXPECT_EQ(result[i], i < 54 ? std::ldexp(63 - i, 34) : 0) << i;
}

ARCH_TEST(Squeeze, StoresWhatItKeepsBackToBack) {
  const auto kernel = [](auto dst, auto src) {
    ClearSpr<SpecialPurposeReg::AR>();
    __VEC_SCOPE__ {
      Reg::RegTensor<int32_t> x;
      Reg::UnalignReg stream;
      Reg::MaskReg thirds = Reg::CreateMask<int32_t, Reg::MaskPattern::M3>();
      for (const int first : {0, 64}) {
        Reg::LoadAlign(x, src.GetPhyAddr(first));
        Reg::Squeeze<int32_t, Reg::GatherMaskMode::STORE_REG>(x, x, thirds);
        Reg::StoreUnAlign(dst.GetPhyAddr(), x, stream);
      }
      Reg::StoreUnAlignPost(dst.GetPhyAddr(), stream);
    }
    EXPECT_EQ(GetSpr<SpecialPurposeReg::AR>(), 44 * 4);
  };
  const std::vector<int32_t> kept = result_of<int32_t>(44, kernel, counting<int32_t>(128));
  for (int i = 0; i < 44; ++i) EXPECT_EQ(kept[i], i / 22 * 64 + i % 22 * 3);
}
#endif

}  // namespace
