// The polynomials are Taylor's, or interpolate at Chebyshev's points. A step in double stands for
// the chip's arithmetic on two floats, and takes twice as long.

#include "routines/math.h"

#include <array>
#include <cmath>
#include <initializer_list>
#include <numbers>

namespace ascsim::detail::formula {
namespace {

using std::numbers::pi;

// The constant term comes first.
Array polynomial(const Array& x, std::initializer_list<double> coefficients) {
  const double* term = std::prev(coefficients.end());
  Array sum = typed(*term, x.type);
  while (term-- != coefficients.begin()) sum = sum * x + *term;
  return sum;
}

Array odd_polynomial(const Array& x, std::initializer_list<double> coefficients) {
  return x * polynomial(x * x, coefficients);
}

Array with_sign(const Array& magnitude, const Array& of) {
  return apply(Op::bit_or, magnitude, apply(Op::bit_and, of, -0.0));
}

Array nearest(const Array& x) { return round_whole(x, Round::nearest_even); }
Array is_odd(const Array& whole) { return abs(whole - 2 * nearest(whole * 0.5)) == 1; }

// The quotient undoes the rounding of 1 + x.
Array log1p(const Array& x) {
  const Array sum = x + 1;
  return where(sum == 1, x, where(x > 1e30, log(x), log(sum) * (x / (sum - 1))));
}

Array erf_below_one(const Array& x) {
  return odd_polynomial(x, {1.12837917, -0.376126267, 0.112835947, -0.026854212, 0.00518908743,
                            -0.00080168643, 7.87587511e-05});
}

// t * exp(p(t) - x * x) for t = 2 / (2 + x). The square is split, so that its larger part is exact.
Array erfc_of_positive(const Array& positive) {
  const Array x = min(positive, 10.2);
  const Array t = 2 / (x + 2);
  const Array high = nearest(x * 64) * (1.0 / 64);
  const Array p =
      polynomial(2 * t - 1, {-0.671794079, 0.672643263, 0.0473428073, -0.0468962961, -0.00986436338,
                             0.00882438394, 0.00171064035, -0.00230870854, -3.8445621e-05,
                             0.000528572127, -0.000147773736});
  return t * exp(p - (x - high) * (x + high)) * exp(high * high * -1);
}

// By squaring. A negative exponent gives 0, but for 1 and -1.
Array integer_power(const Array& x, const Array& y) {
  const auto low_bit = [](const Array& bits) { return apply(Op::bit_and, bits, 1) == 1; };
  Array result = where(low_bit(y), x, 1);
  Array base = x;
  Array rest = y;
  for (int bit = 1; bit < bits_in(y.type); ++bit) {
    base = base * base;
    rest = apply(Op::shift_right, rest, 1);
    result = where(low_bit(rest), result * base, result);
  }
  return is_signed(y.type) ? where(y < 0, where(abs(x) == 1, result, 0), result) : result;
}

}  // namespace

Array sine(const Array& x, double shift, bool careful) {
  // 1 / pi, in pieces whose products with a float are exact.
  static constexpr std::array pieces{0x1.45f306c0p-2,  0x1.c9c882a0p-30,  0x1.4fe13aa0p-60,
                                     0x1.e8fa9a60p-88, 0x1.dc0db620p-117, 0x1.2b327880p-146,
                                     0x1.c820ff20p-176};
  const Array wide = cast(x, Type::f64);
  const auto reduced = [](const Array& half_turns) {
    return half_turns - 2 * nearest(half_turns * 0.5);
  };
  Array half_turns = reduced(wide * pieces[0]) + shift;
  for (std::size_t i = 1; i < (careful ? pieces.size() : 2); ++i) {
    half_turns = half_turns + (careful ? reduced(wide * pieces[i]) : wide * pieces[i]);
  }
  const Array whole = nearest(half_turns);
  const Array angle = cast((half_turns - whole) * pi, Type::f32);
  const Array sine = odd_polynomial(angle, {1, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0,
                                            -1 / 39916800.0, 1 / 6227020800.0});
  return where(is_odd(cast(whole, Type::f32)), sine * -1, sine);
}

Array atan(const Array& x) {
  const Array size = abs(x);
  const Array angle =
      odd_polynomial(min(size, 1 / size),
                     {0.999999997, -0.333332763, 0.199980753, -0.142600161, 0.109323415,
                      -0.08349725, 0.0570895563, -0.0303518651, 0.0104876494, -0.00170117009});
  return with_sign(where(size > 1, pi / 2 - angle, angle), x);
}

Array asin(const Array& x) { return atan(x / sqrt((1 - x) * (x + 1))); }
Array acos(const Array& x) { return 2 * atan(sqrt((1 - x) / (x + 1))); }

Array sinh(const Array& x) {
  const Array root = exp(x * 0.5);  // exp(x) would overflow before the result does.
  return where(abs(x) < 1, odd_polynomial(x, {1, 1 / 6.0, 1 / 120.0, 1 / 5040.0, 1 / 362880.0}),
               root * 0.5 * root - 0.5 / root / root);
}

Array cosh(const Array& x) {
  const Array root = exp(x * 0.5);
  return root * 0.5 * root + 0.5 / root / root;
}

Array tanh(const Array& x) {
  const Array size = abs(x);
  const Array small = odd_polynomial(
      x, {0.999999997, -0.333332828, 0.133316796, -0.0537679835, 0.0207513491, -0.00584964391});
  return where(size < 0.6, small, with_sign(1 - 2 / (exp(2 * size) + 1), x));
}

Array asinh(const Array& x) {
  const Array size = abs(x);
  const Array square = x * x;
  return with_sign(where(size > 1e9, log(size) + std::numbers::ln2,
                         log1p(size + square / (sqrt(square + 1) + 1))),
                   x);
}

Array acosh(const Array& x) {
  const Array excess = x - 1;
  return where(x > 1e9, log(x) + std::numbers::ln2, log1p(excess + sqrt(excess) * sqrt(x + 1)));
}

Array atanh(const Array& x) {
  const Array size = abs(x);
  return with_sign(0.5 * log1p(2 * size / (1 - size)), x);
}

Array erf(const Array& x) {
  const Array size = abs(x);
  return where(size < 1, erf_below_one(x), with_sign(1 - erfc_of_positive(size), x));
}

Array erfc(const Array& x) {
  const Array tail = erfc_of_positive(abs(x));
  return where(x < 0, 2 - tail, tail);
}

Array hypot(const Array& x, const Array& y) {
  const Array a = cast(x, Type::f64);
  const Array b = cast(y, Type::f64);
  const Array length = cast(sqrt(a * a + b * b), Type::f32);
  return where(abs(x) == HUGE_VAL, HUGE_VAL, where(abs(y) == HUGE_VAL, HUGE_VAL, length));
}

Array power(const Array& x, const Array& y) {
  if (is_integer(x.type)) return integer_power(x, y);
  const Array size = abs(x);
  const Array unit =
      where(size == 1, 1, cast(exp(cast(y, Type::f64) * log(cast(size, Type::f64))), Type::f32));
  const Array is_whole = nearest(y) == y;
  const Array of_negative = where(is_whole, unit, where(size == HUGE_VAL, unit, NAN));
  const Array magnitude = where(x < 0, of_negative, unit);
  return where(y == 0, 1, where(is_odd(y), with_sign(magnitude, x), magnitude));
}

Array fmod(const Array& x, const Array& y, bool careful) {
  const auto remainder = [](const Array& a, const Array& b) {
    return a - round_whole(a / b, Round::trunc) * b;
  };
  if (!careful) return where(abs(y) == HUGE_VAL, x + x * 0, remainder(x, y));
  // Quotients of 29 bits keep every step exact.
  Array rest = cast(abs(x), Type::f64);
  const Array divisor = cast(abs(y), Type::f64);
  for (int shift = 9 * 29; shift >= 0; shift -= 29) {
    rest = remainder(rest, divisor * std::ldexp(1, shift));
  }
  return where(abs(y) == HUGE_VAL, x + x * 0, with_sign(cast(rest, Type::f32), x));
}

}  // namespace ascsim::detail::formula
