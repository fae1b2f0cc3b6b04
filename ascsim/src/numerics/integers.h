// Arithmetic and casts of integers, which a double would not hold exactly.
#pragma once

#include <cstdint>

#include "numerics/numbers.h"

namespace ascsim::detail {

__extension__ using Integer = __int128;

Integer to_integer(Type type, std::uint64_t bits);

// `d` has the destination's former lanes, as in evaluate().
void evaluate_integers(const Arithmetic& arithmetic, int lanes, Vector& d, const Vector& a,
                       const Vector& b, std::int64_t first_lane);
void evaluate_shift(const Arithmetic& arithmetic, int lanes, Vector& d, const Vector& a,
                    const Vector& b);

// A double that rounds to a float type `to`, in this mode, as the integer would.
double for_rounding(Integer value, Type to, Round round);

}  // namespace ascsim::detail
