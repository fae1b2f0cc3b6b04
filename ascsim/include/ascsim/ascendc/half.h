// The two 16-bit floating-point types. They are the same for every architecture.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ascsim/detail/float_format.h"

namespace ascsim::detail {

template <typename Format>
class NarrowFloat {
 public:
  constexpr NarrowFloat() = default;
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  constexpr NarrowFloat(T value)
      : bits_(static_cast<std::uint16_t>(Format::encode(static_cast<double>(value)))) {}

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
  std::uint16_t bits_ = 0;
};

}  // namespace ascsim::detail

using half = ascsim::detail::NarrowFloat<ascsim::detail::Float16>;
using bfloat16_t = ascsim::detail::NarrowFloat<ascsim::detail::BFloat16>;
