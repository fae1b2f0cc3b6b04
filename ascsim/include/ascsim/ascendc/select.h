// Compare and Select on tensors.
#pragma once

#include "ascsim/ascendc/repeat.h"

ASCSIM_BEGIN_API

// In the order of sim::Relation and sim::SelectMode.
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

namespace sim {

template <typename T, typename U, typename A, typename B>
void compare_into(const Form& form, CMPMODE mode, const LocalTensor<U>& dst, const A& a,
                  const B& b) {
  static_assert(std::is_integral_v<U>, "a comparison's bits go to a tensor of integers");
  compare(form.call, static_cast<Relation>(mode), require<T, compare_types>(), form.repeats,
          &place(dst), source(a, form.strides.src0), source(b, form.strides.src1));
}

template <typename T, typename U, typename A, typename B>
void select_into(const Form& form, SELMODE mode, const LocalTensor<T>& dst,
                 const LocalTensor<U>& bits, const A& a, const B& b) {
  static_assert(std::is_integral_v<U>, "selMask is a tensor of integers");
  select(form.call, static_cast<SelectMode>(mode), require<T, select_types>(), form.repeats,
         strided(dst, form.strides.dst), &place(bits), source(a, form.strides.src0),
         source(b, form.strides.src1));
}

}  // namespace sim

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define ASCSIM_COMPARE(Name, Second, Params)                                                     \
  template <typename T, typename U>                                                              \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const Second& src1,           \
            CMPMODE cmpMode, sim::Count count, ASCSIM_SITE) {                                    \
    sim::compare_into<T>(sim::Form::count(ASCSIM_CALL, count), cmpMode, dst, src0, src1);        \
  }                                                                                              \
  template <typename T, typename U, bool isSetMask = true>                                       \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const Second& src1,           \
            CMPMODE cmpMode, sim::Mask mask, sim::U8 repeatTime, const Params& repeatParams,     \
            ASCSIM_SITE) {                                                                       \
    sim::compare_into<T>(                                                                        \
        sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams), cmpMode, dst, \
        src0, src1);                                                                             \
  }

// Its isSetMask is reserved: it always takes the mask that it is given.
#define ASCSIM_SELECT(Second)                                                                    \
  template <typename T, typename U>                                                              \
  void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask,                          \
              const LocalTensor<T>& src0, const Second& src1, SELMODE selMode, sim::Count count, \
              ASCSIM_SITE) {                                                                     \
    sim::select_into(sim::Form::count(ASCSIM_CALL, count), selMode, dst, selMask, src0, src1);   \
  }                                                                                              \
  template <typename T, typename U, bool isSetMask = true>                                       \
  void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask,                          \
              const LocalTensor<T>& src0, const Second& src1, SELMODE selMode, sim::Mask mask,   \
              sim::U8 repeatTime, const BinaryRepeatParams& repeatParams, ASCSIM_SITE) {         \
    sim::select_into(sim::Form::repeat<true>(ASCSIM_CALL, mask, repeatTime, repeatParams),       \
                     selMode, dst, selMask, src0, src1);                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

ASCSIM_COMPARE(Compare, LocalTensor<T>, BinaryRepeatParams)
ASCSIM_COMPARE(Compares, T, UnaryRepeatParams)
ASCSIM_COMPARE(CompareScalar, T, UnaryRepeatParams)
ASCSIM_SELECT(LocalTensor<T>)
ASCSIM_SELECT(T)

#if __NPU_ARCH__ == 3510
// With the scalar first, or a tensor in its place.
template <typename T0 = BinaryDefaultType, typename T1 = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename U, typename S, typename V>
void Compares(const LocalTensor<U>& dst, const S& src0, const V& src1, CMPMODE cmpMode,
              sim::Count count, ASCSIM_SITE) {
  using T = typename std::conditional_t<sim::is_tensor<S>, S, V>::PrimType;
  sim::compare_into<T>(sim::Form::count(ASCSIM_CALL, count), cmpMode, dst,
                       sim::left_of<T, config.scalarTensorIndex>(src0, src1),
                       sim::right_of<T, config.scalarTensorIndex>(src0, src1));
}

template <typename T0 = BinaryDefaultType, typename T1 = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename U, typename S, typename V>
void CompareScalar(const LocalTensor<U>& dst, const S& src0, const V& src1, CMPMODE cmpMode,
                   sim::Count count, ASCSIM_SITE) {
  Compares<T0, T1, isSetMask, config, U, S, V>(dst, src0, src1, cmpMode, count, site);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const sim::Given<T>& src0,
            const LocalTensor<T>& src1, SELMODE selMode, sim::Count count, ASCSIM_SITE) {
  sim::select_into(sim::Form::count(ASCSIM_CALL, count), selMode, dst, selMask, src0, src1);
}
#endif

// Takes its scalar from SetCmpMask, under the mask as it stands.
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            sim::U8 repeatTime, const BinaryRepeatParams& repeatParams, ASCSIM_SITE) {
  sim::select_into(
      sim::Form::repeat<false>(ASCSIM_CALL, MASK_PLACEHOLDER, repeatTime, repeatParams),
      SELMODE::VSEL_TENSOR_SCALAR_MODE, dst, selMask, src0, nullptr);
}

#undef ASCSIM_COMPARE
#undef ASCSIM_SELECT

// Compares one repeat into the compare mask register.
template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
             sim::Mask mask, const BinaryRepeatParams& repeatParams, ASCSIM_SITE) {
  const auto form = sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, 1, repeatParams);
  sim::compare(form.call, static_cast<sim::Relation>(cmpMode), sim::require<T, sim::floats>(),
               form.repeats, nullptr, sim::source(src0, form.strides.src0),
               sim::source(src1, form.strides.src1));
}

// Selects by the compare mask register, under the mask as it stands.
template <typename T, SELMODE selMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            sim::U8 repeatTime, const BinaryRepeatParams& repeatParams, ASCSIM_SITE) {
  static_assert(selMode == SELMODE::VSEL_CMPMASK_SPR, "for the other modes, pass selMask");
  const auto form =
      sim::Form::repeat<false>(ASCSIM_CALL, MASK_PLACEHOLDER, repeatTime, repeatParams);
  sim::select(form.call, sim::SelectMode::same_bits, sim::require<T, sim::select_types>(),
              form.repeats, sim::strided(dst, form.strides.dst), nullptr,
              sim::source(src0, form.strides.src0), sim::source(src1, form.strides.src1));
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, ASCSIM_SITE) {
  sim::get_compare_mask(ASCSIM_CALL, sim::place(dst));
}

template <typename T>
void SetCmpMask(const LocalTensor<T>& src, ASCSIM_SITE) {
  sim::set_compare_mask(ASCSIM_CALL, sim::place(src));
}

ASCSIM_END_API
