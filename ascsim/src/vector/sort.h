// The records of sorted lists: a score in the low bytes, and an index in the high four.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerics/numbers.h"

namespace ascsim::detail {

constexpr int record_bytes = 8;
constexpr int records_per_repeat = vector_bytes / record_bytes;

// NaN comes before every number.
inline bool sorts_before(long double a, long double b) {
  return a > b || (std::isnan(a) && !std::isnan(b));
}

// Puts indices in the order of their scores. Of equal scores, the lower index comes first.
template <typename Indices, typename Score>
void sort_by_score(Indices&& indices, Score score) {
  std::ranges::sort(std::forward<Indices>(indices), [&](auto i, auto j) {
    return i < j ? !sorts_before(score(j), score(i)) : sorts_before(score(i), score(j));
  });
}

}  // namespace ascsim::detail
