// The parts of the standard library that CANN has under names of its own.
#pragma once

#include <tuple>
#include <utility>
#include "ascsim/ascendc/language.h"

ASCSIM_BEGIN_API

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;
template <bool condition, typename T, typename U>
using Conditional = std::conditional<condition, T, U>;
template <typename T, T value>
using IntegralConstant = std::integral_constant<T, value>;
using TrueType = std::true_type;
using FalseType = std::false_type;

namespace Std {

// NOLINTBEGIN(misc-unused-using-decls): they are for kernels.
// clang-format off
using std::tuple, std::tuple_size, std::tuple_size_v, std::tuple_element, std::get, std::make_tuple,
    std::tie, std::forward_as_tuple, std::index_sequence, std::make_index_sequence,
    std::integer_sequence, std::move, std::forward, std::declval;
using std::integral_constant, std::bool_constant, std::true_type, std::false_type,
    std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::is_same,
    std::is_same_v, std::is_integral, std::is_integral_v, std::is_pointer, std::is_pointer_v,
    std::is_const, std::is_const_v, std::is_void, std::is_void_v, std::is_array, std::is_array_v,
    std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v, std::decay,
    std::decay_t, std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t,
    std::remove_pointer, std::remove_pointer_t, std::remove_reference, std::remove_reference_t;
// clang-format on
// NOLINTEND(misc-unused-using-decls)

template <typename T, typename... Types>
inline constexpr bool is_one_of_v = SupportType<T, Types...>();
template <typename T>
inline constexpr bool is_floating_point_v =
    is_one_of_v<std::remove_cv_t<T>, half, bfloat16_t, float, double>;
template <typename T>
using is_floating_point = std::bool_constant<is_floating_point_v<T>>;
template <typename T>
using remove_cvref_t = std::remove_cv_t<std::remove_reference_t<T>>;
template <typename T, typename U>
using IsSame = std::is_same<T, U>;
template <size_t value>
using Int = std::integral_constant<size_t, value>;

template <typename T, typename U>
constexpr T min(const T a, const U b) {
  return a < b ? a : static_cast<T>(b);
}
template <typename T, typename U>
constexpr T max(const T a, const U b) {
  return a > b ? a : static_cast<T>(b);
}
template <typename T>
constexpr T abs(const T a) {
  return a < T(0) ? static_cast<T>(-a) : a;
}
template <typename T>
T sqrt(const T a) {
  return static_cast<T>(__builtin_sqrt(static_cast<double>(a)));
}
template <typename T, typename U>
constexpr auto ceil_division(const T a, const U b) {
  return (a + b - 1) / b;
}
template <typename T, typename U>
constexpr auto ceil_align(const T a, const U b) {
  return ceil_division(a, b) * b;
}

}  // namespace Std

ASCSIM_END_API
