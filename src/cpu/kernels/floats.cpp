#include "cpu/kernels/floats.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/floats.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include "cpu/kernels/memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE Block load_in_order(const T* from) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    const auto one = [=](std::int64_t i) FUSEDOPS_INLINE {
      const auto bits = hn::LoadU(HalfU16(), reinterpret_cast<const std::uint16_t*>(from) + i);
      return hn::BitCast(F32(), hn::ShiftLeft<16>(hn::PromoteTo(U32(), bits)));
    };
    return {one(0), one(lanes), one(2 * lanes), one(3 * lanes)};
  } else {
    return load(from);
  }
}

template <class T>
void widen_rows(Patch<const void> from, Rows<float> to, std::int64_t rows, std::int64_t columns) {
  const bool is_direct = from.stride == 1 && columns == padded(columns);
  std::array<T, max_float_columns> packed;
  std::fill(packed.begin() + columns, packed.begin() + padded(columns), T{});
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* source = static_cast<const T*>(from.data) + row * from.pitch;
    if (!is_direct) {
      copy_patch({source, 0, from.stride}, {packed.data(), 0, 1}, 1, columns, sizeof(T));
      source = packed.data();
    }
    for (std::int64_t i = 0; i < padded(columns); i += block_size) {
      store(load_in_order(source + i), to[row] + i);
    }
  }
}

template <class T>
void narrow_rows(Rows<const float> from, Patch<void> to, std::int64_t rows, std::int64_t columns) {
  const bool is_direct = to.stride == 1 && columns % block_size == 0;
  std::array<T, max_float_columns> packed;
  for (std::int64_t row = 0; row < rows; ++row) {
    T* target = static_cast<T*>(to.data) + row * to.pitch;
    for (std::int64_t i = 0; i < columns; i += block_size) {
      store(from_floats<T>(load(from[row] + i)), (is_direct ? target : packed.data()) + i);
    }
    if (!is_direct) {
      copy_patch({packed.data(), 0, 1}, {target, 0, to.stride}, 1, columns, sizeof(T));
    }
  }
}

auto select_widen(DType dtype) {
  return with_type(dtype, []<class T>(T /*type*/) { return widen_rows<T>; });
}

auto select_narrow(DType dtype) {
  return with_type(dtype, []<class T>(T /*type*/) { return narrow_rows<T>; });
}

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(select_widen);
HWY_EXPORT(select_narrow);

void widen_patch(Patch<const void> from, DType dtype, Rows<float> to, std::int64_t rows,
                 std::int64_t columns) {
  HWY_DYNAMIC_DISPATCH(select_widen)(dtype)(from, to, rows, columns);
}

void narrow_patch(Rows<const float> from, Patch<void> to, DType dtype, std::int64_t rows,
                  std::int64_t columns) {
  HWY_DYNAMIC_DISPATCH(select_narrow)(dtype)(from, to, rows, columns);
}

}  // namespace fusedops::cpu
#endif
