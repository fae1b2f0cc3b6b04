// Functions of floats. Their formulas are ascsim's own, and good to a few ULP of a float.
#pragma once

#include "routines/array.h"

namespace ascsim::detail::formula {

inline Array abs(const Array& x) { return apply(Op::abs, x); }
inline Array exp(const Array& x) { return apply(Op::exp, x); }
inline Array log(const Array& x) { return apply(Op::ln, x); }
inline Array sqrt(const Array& x) { return apply(Op::sqrt, x); }
inline Array max(const Array& a, const Array& b) { return apply(Op::max, a, b); }
inline Array min(const Array& a, const Array& b) { return apply(Op::min, a, b); }
inline Array is_nan(const Array& x) { return compare(x, Relation::ne, x); }

// sin(x + shift * pi). Unless it is `careful`, |x| must be under 10^7.
Array sine(const Array& x, double shift, bool careful);
Array atan(const Array& x);
Array asin(const Array& x);
Array acos(const Array& x);
Array sinh(const Array& x);
Array cosh(const Array& x);
Array tanh(const Array& x);
Array asinh(const Array& x);
Array acosh(const Array& x);
Array atanh(const Array& x);
Array erf(const Array& x);
Array erfc(const Array& x);
Array hypot(const Array& x, const Array& y);
Array power(const Array& x, const Array& y);
// Unless it is `careful`, x - trunc(x / y) * y, rounded at each step.
Array fmod(const Array& x, const Array& y, bool careful);

}  // namespace ascsim::detail::formula
