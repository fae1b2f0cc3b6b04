// The mask register, and the three forms in which a vector call says which elements it works on.
#pragma once

#include "ascsim/ascendc/supported.h"
#include "ascsim/ascendc/tensor.h"
#include "ascsim/detail/vector.h"

ASCSIM_BEGIN_API

enum class MaskMode : uint8_t { NORMAL, COUNTER };

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};  // NOLINT(modernize-avoid-c-arrays)

struct UnaryRepeatParams {
  constexpr UnaryRepeatParams() = default;
  constexpr UnaryRepeatParams(sim::U16 dstBlk, sim::U16 srcBlk, sim::U8 dstRep, sim::U8 srcRep)
      : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep) {}

  sim::U16 dstBlkStride = 1;
  sim::U16 srcBlkStride = 1;
  sim::U8 dstRepStride = 8;
  sim::U8 srcRepStride = 8;
  uint32_t blockNumber = DEFAULT_BLK_NUM;
};

struct BinaryRepeatParams {
  constexpr BinaryRepeatParams() = default;
  constexpr BinaryRepeatParams(sim::U8 dstBlk, sim::U8 src0Blk, sim::U8 src1Blk, sim::U8 dstRep,
                               sim::U8 src0Rep, sim::U8 src1Rep)
      : dstBlkStride(dstBlk),
        src0BlkStride(src0Blk),
        src1BlkStride(src1Blk),
        dstRepStride(dstRep),
        src0RepStride(src0Rep),
        src1RepStride(src1Rep) {}

  sim::U8 dstBlkStride = 1;
  sim::U8 src0BlkStride = 1;
  sim::U8 src1BlkStride = 1;
  sim::U8 dstRepStride = 8;
  sim::U8 src0RepStride = 8;
  sim::U8 src1RepStride = 8;
  uint32_t blockNumber = DEFAULT_BLK_NUM;
};

struct BinaryDefaultType {};
struct BinaryConfig {
  int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG{};

namespace sim {

// A call's `mask`: a count of leading elements, or two words of bits.
class Mask {
 public:
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, uint64_t>>>
  Mask(T leading) : mask_{Repeats::Mask::leading, static_cast<uint64_t>(leading)} {}
  Mask(const uint64_t* bits) : mask_{Repeats::Mask::bits, bits[0], bits[1]} {}

  template <bool isSetMask, typename Width>
  [[nodiscard]] Repeats times(const Call& call, Field<Width> repeatTime) const {
    Repeats repeats = isSetMask ? mask_ : Repeats{Repeats::Mask::preset};
    repeats.times = repeatTime.checked(call, "repeatTime");
    return repeats;
  }

 private:
  Repeats mask_;
};

using Count = Field<int32_t>;

// Only 2201 lets a count form leave the mask to its caller.
template <bool isSetMask = true>
Repeats counted(const Call& call, Count count) {
  if (!isSetMask && __NPU_ARCH__ == 2201) return {Repeats::Mask::preset};
  const int64_t elements = count.checked(call, "count");
  return {Repeats::Mask::count, static_cast<uint64_t>(elements < 0 ? 0 : elements)};
}

// The strides of a call's operands, by their place in the call.
struct Strides {
  struct Pair {
    int64_t block = 1;
    int64_t repeat = Strided::contiguous;
  };

  Strides() = default;
  Strides(const Call& call, const UnaryRepeatParams& p)
      : dst{p.dstBlkStride.checked(call, "dstBlkStride"),
            p.dstRepStride.checked(call, "dstRepStride")},
        src0{p.srcBlkStride.checked(call, "srcBlkStride"),
             p.srcRepStride.checked(call, "srcRepStride")},
        src1(src0) {}
  Strides(const Call& call, const BinaryRepeatParams& p)
      : dst{p.dstBlkStride.checked(call, "dstBlkStride"),
            p.dstRepStride.checked(call, "dstRepStride")},
        src0{p.src0BlkStride.checked(call, "src0BlkStride"),
             p.src0RepStride.checked(call, "src0RepStride")},
        src1{p.src1BlkStride.checked(call, "src1BlkStride"),
             p.src1RepStride.checked(call, "src1RepStride")} {}

  Pair dst;
  Pair src0;
  Pair src1;
};

// All that the forms of a call differ in.
struct Form {
  template <bool isSetMask = true>
  static Form count(const Call& call, Count count) {
    return {call, counted<isSetMask>(call, count), {}};
  }
  template <bool isSetMask, typename Params>
  static Form repeat(const Call& call, Mask mask, U8 repeatTime, const Params& params) {
    return {call, mask.times<isSetMask>(call, repeatTime), {call, params}};
  }

  Call call;
  Repeats repeats;
  Strides strides;
};

template <typename T>
Strided strided(const LocalTensor<T>& tensor, Strides::Pair strides = {}) {
  return {place(tensor), strides.block, strides.repeat};
}

template <typename T>
Source source(const LocalTensor<T>& tensor, Strides::Pair strides = {}) {
  return {Source::From::tensor, strided(tensor, strides)};
}

template <typename T>
Source source(const T& scalar, Strides::Pair /*strides*/ = {}) {
  return {Source::From::scalar, {}, bits_of(scalar)};
}

inline Source source(std::nullptr_t, Strides::Pair /*strides*/) { return {}; }

inline Source source(Source ready, Strides::Pair strides) {
  ready.strided.block_stride = strides.block;
  ready.strided.repeat_stride = strides.repeat;
  return ready;
}

template <typename T>
inline constexpr bool is_tensor = false;
template <typename T>
inline constexpr bool is_tensor<LocalTensor<T>> = true;

// An operand of a call that takes a scalar on either side. A tensor in the scalar's place stands
// for its first element.
template <typename T, bool is_scalar, typename S>
Source flexible(const S& operand) {
  if constexpr (!is_tensor<S>) {
    return source(static_cast<T>(operand));
  } else {
    static_assert(std::is_same_v<S, LocalTensor<T>>, "the operands have one type");
    return {is_scalar ? Source::From::first_element : Source::From::tensor, strided(operand)};
  }
}

template <typename T, int index, typename A, typename B>
Source left_of(const A& a, const B& /*b*/) {
  return flexible < T, index == 0 && is_tensor < B >> (a);
}
template <typename T, int index, typename A, typename B>
Source right_of(const A& /*a*/, const B& b) {
  return flexible < T, index == 1 && is_tensor < A >> (b);
}

template <typename T>
constexpr void require_repeat_form() {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4,
                "elements of this size need the form with a count");
}

// Each of `a` and `b` is a tensor, a scalar or nullptr.
template <typename T, typename A, typename B>
void apply(const Form& form, const Arithmetic& arithmetic, const LocalTensor<T>& dst, const A& a,
           const B& b) {
  elementwise(form.call, arithmetic, form.repeats, strided(dst, form.strides.dst),
              source(a, form.strides.src0), source(b, form.strides.src1));
}

template <typename T, unsigned Types>
constexpr Arithmetic on(Op op, Accuracy accuracy = {}) {
  return {op, require<T, Types>(), type_of<T>, Round::none, accuracy};
}

}  // namespace sim

inline void SetMaskCount(ASCSIM_SITE) { sim::set_counter_mode(ASCSIM_CALL, true); }
inline void SetMaskNorm(ASCSIM_SITE) { sim::set_counter_mode(ASCSIM_CALL, false); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(const uint64_t maskHigh, const uint64_t maskLow, ASCSIM_SITE) {
  sim::set_mask(ASCSIM_CALL, {sim::Repeats::Mask::bits, maskLow, maskHigh});
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t len, ASCSIM_SITE) {
  using Mask = sim::Repeats::Mask;
  sim::set_mask(ASCSIM_CALL, {mode == MaskMode::COUNTER ? Mask::bits : Mask::leading,
                              static_cast<uint64_t>(sim::Count(len).checked(ASCSIM_CALL, "len"))});
}

inline void ResetMask(ASCSIM_SITE) { SetVectorMask<half>(~uint64_t{0}, ~uint64_t{0}, site); }

struct AscendCUtils {
  static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static constexpr int32_t GetC0Count(int32_t typeSize) { return DEFAULT_C0_SIZE / typeSize; }
  static constexpr int32_t GetBitSize(int32_t bytes) { return 8 * bytes; }
  static int64_t GetRsvdCnt(ASCSIM_SITE) { return sim::last_kept(ASCSIM_CALL); }
  static void ResetMask(ASCSIM_SITE) { AscendC::ResetMask(site); }
  template <typename T>
  static void SetMask(int32_t len, ASCSIM_SITE) {
    SetVectorMask<T>(len, site);
  }
  template <typename T>
  static void SetMask(uint64_t maskHigh, uint64_t maskLow, ASCSIM_SITE) {
    SetVectorMask<T>(maskHigh, maskLow, site);
  }
};

ASCSIM_END_API
