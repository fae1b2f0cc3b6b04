// The records of sorted lists: a score in the low bytes, and an index in the high four.
#pragma once

#include <cmath>

#include "numerics/numbers.h"

namespace ascsim::detail {

constexpr int record_bytes = 8;
constexpr int records_per_repeat = vector_bytes / record_bytes;

// NaN comes before every number.
inline bool sorts_before(double a, double b) { return a > b || (std::isnan(a) && !std::isnan(b)); }

}  // namespace ascsim::detail
