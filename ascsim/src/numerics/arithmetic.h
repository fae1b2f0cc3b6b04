// The vector unit's arithmetic on one repeat. Calls on tensors and on registers both end here.
#pragma once

#include <algorithm>
#include <cstdint>

#include "numerics/numbers.h"
#include "numerics/special_functions.h"

namespace ascsim::detail {

constexpr bool reads_destination(Op op) { return op == Op::mul_add_dst || op == Op::mul_dst_add; }

constexpr int lanes_of(const Arithmetic& arithmetic) {
  return vector_bytes / std::max(size_of(arithmetic.to), size_of(arithmetic.from));
}

// The lanes of each vector are adjacent, whatever their width. Give zeros for a source that the
// operation lacks. `first_lane` is the index that Op::iota starts from.
void evaluate(const Arithmetic& arithmetic, const Numerics& numerics, Vector& d, const Vector& a,
              const Vector& b, std::int64_t first_lane = 0);

// Leaves 0 or 1 in each byte of `result` that has a lane's index.
void evaluate(Relation relation, Type type, int arch, Vector& result, const Vector& a,
              const Vector& b);

double maximum(double a, double b);
double minimum(double a, double b);

}  // namespace ascsim::detail
