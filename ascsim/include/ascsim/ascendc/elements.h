// The types of element that C++ lacks. They are the same for every architecture.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ascsim/detail/types.h"

namespace ascsim::detail {

template <typename Format>
class NarrowFloat {
 public:
  NarrowFloat() = default;
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  constexpr NarrowFloat(T value)
      : bits_(static_cast<std::uint16_t>(Format::encode(static_cast<double>(value)))) {}

  template <typename Other>
  constexpr explicit NarrowFloat(NarrowFloat<Other> value) : NarrowFloat(value.ToFloat()) {}

  constexpr operator float() const { return static_cast<float>(Format::decode(bits_)); }
  [[nodiscard]] constexpr float ToFloat() const { return *this; }

  constexpr NarrowFloat operator-() const { return -ToFloat(); }
  constexpr NarrowFloat& operator+=(NarrowFloat other) { return *this = ToFloat() + other; }
  constexpr NarrowFloat& operator-=(NarrowFloat other) { return *this = ToFloat() - other; }
  constexpr NarrowFloat& operator*=(NarrowFloat other) { return *this = ToFloat() * other; }
  constexpr NarrowFloat& operator/=(NarrowFloat other) { return *this = ToFloat() / other; }

  // Templates, so that an operand of another type takes the built-in operators on float instead.
  template <typename T>
  using IfSame = std::enable_if_t<std::is_same_v<T, NarrowFloat>, T>;
  template <typename T>
  constexpr IfSame<T> operator+(T other) const {
    return T(*this) += other;
  }
  template <typename T>
  constexpr IfSame<T> operator-(T other) const {
    return T(*this) -= other;
  }
  template <typename T>
  constexpr IfSame<T> operator*(T other) const {
    return T(*this) *= other;
  }
  template <typename T>
  constexpr IfSame<T> operator/(T other) const {
    return T(*this) /= other;
  }

 private:
  std::uint16_t bits_;
};

// One float of eight bits, or two elements of four. Only the vector unit computes on them.
template <Type type>
struct Packed {
  Packed() = default;
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, double>>>
  constexpr Packed(T value) : bits(value == 0 ? 0 : to_bits(type, static_cast<double>(value))) {}
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  explicit operator T() const {
    return static_cast<T>(to_number(type, bits));
  }

  std::uint8_t bits;
};

template <typename T>
struct Complex {
  using EleType = T;

  Complex() = default;
  constexpr Complex(T re, T im) : real(re), imag(im) {}
  template <typename U, typename = std::enable_if_t<std::is_convertible_v<U, double>>>
  constexpr Complex(U re) : real(static_cast<T>(re)), imag(0) {}

  T real;
  T imag;
};

}  // namespace ascsim::detail

using half = ascsim::detail::NarrowFloat<ascsim::detail::Float16>;
using bfloat16_t = ascsim::detail::NarrowFloat<ascsim::detail::BFloat16>;
using float16_t = half;
using float32_t = float;
using hifloat8_t = ascsim::detail::Packed<ascsim::detail::Type::hif8>;
using fp8_e4m3fn_t = ascsim::detail::Packed<ascsim::detail::Type::f8_e4m3>;
using fp8_e5m2_t = ascsim::detail::Packed<ascsim::detail::Type::f8_e5m2>;
using fp8_e8m0_t = ascsim::detail::Packed<ascsim::detail::Type::f8_e8m0>;
using fp4x2_e2m1_t = ascsim::detail::Packed<ascsim::detail::Type::f4_e2m1>;
using fp4x2_e1m2_t = ascsim::detail::Packed<ascsim::detail::Type::f4_e1m2>;
using int4x2_t = ascsim::detail::Packed<ascsim::detail::Type::i4>;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
using complex32 = ascsim::detail::Complex<half>;
using complex64 = ascsim::detail::Complex<float>;

namespace AscendC {
using ::complex32;
using ::complex64;
using ::fp4x2_e1m2_t;
using ::fp4x2_e2m1_t;
using ::fp8_e4m3fn_t;
using ::fp8_e5m2_t;
using ::fp8_e8m0_t;
using ascsim::detail::Complex;
// In a tensor, where an index counts elements and not pairs.
struct int4b_t : int4x2_t {
  using int4x2_t::Packed;
};
struct uint1b_t {
  std::uint8_t bits;
};
}  // namespace AscendC
