#include "harness/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "core/types.h"
#include "harness/elements.h"

namespace fusedops::harness {
namespace {

double extreme_value(DType dtype, std::mt19937_64& random) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::array specials{0.0, infinity, std::nan(""), ulp(dtype, 0), 1.0, 87.0, 88.5, 104.0};
  const std::uint64_t bits = random();
  if (random() % 2 == 0) return read_element(&bits, dtype, 0);
  return specials[bits % specials.size()] * (random() % 2 == 0 ? 1 : -1);
}

void count_through(void* data, DType dtype, std::int64_t count) {
  const std::int64_t size = element_size(dtype);
  const std::uint64_t step = size == 2 ? 1 : UINT32_MAX / std::max<std::int64_t>(count, 1) | 1U;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint64_t bits = i * step;
    std::memcpy(static_cast<std::byte*>(data) + i * size, &bits, size);
  }
}

}  // namespace

/// Draws a pool of values, and fills a longer buffer with random picks from it, which is far
/// faster.
void fill(void* data, DType dtype, std::int64_t count, Distribution from, std::uint64_t seed) {
  if (!core::floats.has(dtype)) return void(std::memset(data, 0x55, count * element_size(dtype)));
  if (from.every) return count_through(data, dtype, count);
  constexpr std::int64_t pool = 1 << 16;
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal(from.mean, from.deviation);
  std::bernoulli_distribution is_zero(from.zeros);
  for (std::int64_t i = 0; i < std::min(count, pool); ++i) {
    const double value = is_zero(random) ? 0 : std::clamp(normal(random), from.least, from.most);
    const bool extreme = from.extreme && random() % 2 == 0;
    const double drawn = extreme ? extreme_value(dtype, random) : value;
    write_element(data, dtype, i, from.finite && !std::isfinite(drawn) ? value : drawn);
  }
  const auto pick = [&](auto* elements) {
    std::uint64_t bits = 0;
    for (std::int64_t i = pool; i < count; ++i, bits /= pool) {
      if (i % 4 == 0) bits = random();
      elements[i] = elements[bits % pool];
    }
  };
  switch (element_size(dtype)) {
    case 2: return pick(static_cast<std::uint16_t*>(data));
    case 4: return pick(static_cast<std::uint32_t*>(data));
    default: core::no_code_for(dtype);
  }
}

}  // namespace fusedops::harness
