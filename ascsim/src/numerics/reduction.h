// Reductions in the chip's order: pairwise, rounding at every step.
#pragma once

#include <cstdint>
#include <span>

#include "numerics/numbers.h"

namespace ascsim::detail {

// An element, or the reduction of some.
struct Partial {
  double value = 0;
  std::int64_t index = 0;  // Of the first extreme.
  bool active = false;
  bool unknown = false;
  std::uint64_t bits = 0;  // In place of the value, of a 64-bit integer.
};

using Partials = std::array<Partial, vector_bytes / 2>;

// The lanes of a vector, numbered from `first_index`.
std::span<Partial> to_partials(Type type, const Vector& from, const ByteMask& active,
                               std::int64_t first_index, Partials& storage);

Partial combine(const Reduce& reduce, const Partial& a, const Partial& b);
// Uses `parts` as its workspace.
Partial reduce_tree(const Reduce& reduce, std::span<Partial> parts);

int lanes_in(Group group, Type type);
// The bytes of one result.
int result_bytes(const Reduce& reduce);
// Writes it as result number `slot`.
void put_result(const Reduce& reduce, const Partial& result, Vector& to, int slot);

}  // namespace ascsim::detail
