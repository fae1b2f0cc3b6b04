#include "numerics/reduction.h"

#include <cmath>
#include <limits>

#include "numerics/arithmetic.h"
#include "numerics/integers.h"

namespace ascsim::detail {

std::span<Partial> to_partials(Type type, const Vector& from, const ByteMask& active,
                               std::int64_t first_index, Partials& storage) {
  const int width = size_of(type);
  const int lanes = vector_bytes / width;
  Numbers numbers;
  to_numbers(type, from, lanes, numbers);
  for (int i = 0; i < lanes; ++i) {
    storage[i] = active.has(i * width)
                     ? Partial{numbers[i], first_index + i, true, is_unknown(from, i, width),
                               width == 8 ? get_lane(from.bytes, i, 8) : 0}
                     : Partial{};
  }
  return std::span(storage).first(lanes);
}

Partial combine(const Reduce& reduce, const Partial& a, const Partial& b) {
  const bool unknown = a.unknown || b.unknown;
  const bool is_wide = size_of(reduce.type) == 8;
  if (reduce.reduction == Reduction::sum) {
    return {is_wide ? 0 : in_type(reduce.type, a.value + b.value), 0, a.active || b.active, unknown,
            a.bits + b.bits};
  }
  if (!a.active || !b.active) return a.active ? a : b;
  if (is_wide) {
    const Integer lead = to_integer(reduce.type, a.bits) - to_integer(reduce.type, b.bits);
    const bool a_wins = reduce.reduction == Reduction::max ? lead >= 0 : lead <= 0;
    Partial winner = a_wins ? a : b;
    winner.unknown = unknown;
    return winner;
  }
  const double value =
      reduce.reduction == Reduction::max ? maximum(a.value, b.value) : minimum(a.value, b.value);
  return {value, value == a.value || std::isnan(a.value) ? a.index : b.index, true, unknown};
}

Partial reduce_tree(const Reduce& reduce, std::span<Partial> parts) {
  for (std::size_t step = 1; step < parts.size(); step *= 2) {
    for (std::size_t i = 0; i + step < parts.size(); i += 2 * step) {
      parts[i] = combine(reduce, parts[i], parts[i + step]);
    }
  }
  return parts.front();
}

int lanes_in(Group group, Type type) {
  if (group == Group::pair) return 2;
  return (group == Group::block ? block_bytes : vector_bytes) / size_of(type);
}

int result_bytes(const Reduce& reduce) {
  if (reduce.output == Extreme::index) return 4;
  return size_of(reduce.type) * (reduce.output == Extreme::value ? 1 : 2);
}

void put_result(const Reduce& reduce, const Partial& result, Vector& to, int slot) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double number = result.value;
  if (!result.active && reduce.reduction != Reduction::sum) {
    number = reduce.reduction == Reduction::max ? -infinity : infinity;
  }
  const int width = size_of(reduce.type);
  const std::uint64_t value =
      width == 8 && result.active ? result.bits : to_bits(reduce.type, number);
  const auto index = static_cast<std::uint32_t>(result.index);
  if (reduce.output == Extreme::value) return set_lane(to, slot, width, value, result.unknown);
  if (reduce.output == Extreme::index) return set_lane(to, slot, 4, index, result.unknown);
  const int value_lane = reduce.output == Extreme::value_index ? 0 : 1;
  set_lane(to, 2 * slot + value_lane, width, value, result.unknown);
  set_lane(to, 2 * slot + 1 - value_lane, width, index, result.unknown);
}

}  // namespace ascsim::detail
