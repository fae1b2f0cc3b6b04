#include "harness/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/types.h"

namespace fusedops::harness {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Format {
  int fraction_bits;
  int bias;
};

constexpr Format format_of(DType dtype) {
  switch (dtype) {
    case DType::float32: return {23, 127};
    case DType::float16: return {10, 15};
    case DType::bfloat16: return {7, 127};
    case DType::float8_e4m3fn: return {3, 7};
    default: core::no_code_for(dtype);
  }
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

/// The exponent of `value` in a format, which is the same for its subnormals and least normals.
int exponent_in(Format format, double value) {
  const auto biased = static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52U & 0x7FFU);
  return std::clamp(biased - 1023, 1 - format.bias, format.bias);
}

double decode(Format format, std::uint16_t bits) {
  const int unit = 1 << format.fraction_bits;
  const int biased = (bits & 0x7FFF) >> format.fraction_bits;
  const int fraction = bits & (unit - 1);
  double size = fraction == 0 ? infinity : std::numeric_limits<double>::quiet_NaN();
  if (biased <= 2 * format.bias) {
    size = (biased == 0 ? fraction : unit + fraction) *
           power_of_two(std::max(biased, 1) - format.bias - format.fraction_bits);
  }
  return std::copysign(size, static_cast<std::int16_t>(bits));
}

/// float8_e4m3fn has no infinity: its last binade holds numbers up to 448, and then a NaN.
double decode_float8(std::uint8_t bits) {
  const int biased = (bits & 0x7F) >> 3;
  const double size = ((biased == 0 ? 0 : 8) + (bits & 7)) * power_of_two(std::max(biased, 1) - 10);
  return std::copysign(size > 448 ? std::nan("") : size, static_cast<std::int8_t>(bits));
}

/// `value` must be one of its own, or too large.
std::uint8_t encode_float8(double value) {
  std::uint8_t bits = 0;
  for (int bit = 0x40; bit != 0; bit /= 2) {
    if (!(decode_float8(bits | bit) > std::abs(value))) bits |= bit;
  }
  if (bits == 0x7F && std::abs(value) == 448) --bits;
  return bits | (std::signbit(value) ? 0x80 : 0);
}

/// `value` must be one of the format's own.
std::uint16_t encode(Format format, double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | 0x7FFF;
  if (std::isinf(value)) return sign | (2 * format.bias + 1) << format.fraction_bits;
  const int exponent = exponent_in(format, value);
  const auto steps =
      static_cast<int>(std::abs(value) * power_of_two(format.fraction_bits - exponent));
  return sign | (((exponent + format.bias - 1) << format.fraction_bits) + steps);
}

}  // namespace

double read_element(const void* data, DType dtype, std::int64_t offset) {
  if (dtype == DType::float32) return static_cast<const float*>(data)[offset];
  if (dtype == DType::int8) return static_cast<const std::int8_t*>(data)[offset];
  if (dtype == DType::float8_e4m3fn) {
    return decode_float8(static_cast<const std::uint8_t*>(data)[offset]);
  }
  return decode(format_of(dtype), static_cast<const std::uint16_t*>(data)[offset]);
}

void write_element(void* data, DType dtype, std::int64_t offset, double value) {
  const double rounded = round_to(dtype, value);
  if (dtype == DType::float32) {
    static_cast<float*>(data)[offset] = static_cast<float>(rounded);
  } else if (dtype == DType::int8) {
    static_cast<std::int8_t*>(data)[offset] = static_cast<std::int8_t>(rounded);
  } else if (dtype == DType::float8_e4m3fn) {
    static_cast<std::uint8_t*>(data)[offset] = encode_float8(rounded);
  } else {
    static_cast<std::uint16_t*>(data)[offset] = encode(format_of(dtype), rounded);
  }
}

std::int64_t read_index(const void* data, DType dtype, std::int64_t offset) {
  switch (dtype) {
    case DType::int32: return static_cast<const std::int32_t*>(data)[offset];
    case DType::int64: return static_cast<const std::int64_t*>(data)[offset];
    case DType::boolean: return static_cast<const std::uint8_t*>(data)[offset];
    default: core::no_code_for(dtype);
  }
}

void write_index(void* data, DType dtype, std::int64_t offset, std::int64_t value) {
  switch (dtype) {
    case DType::int32:
      static_cast<std::int32_t*>(data)[offset] = static_cast<std::int32_t>(value);
      break;
    case DType::int64: static_cast<std::int64_t*>(data)[offset] = value; break;
    case DType::boolean: static_cast<bool*>(data)[offset] = value != 0; break;
    default: core::no_code_for(dtype);
  }
}

double round_to(DType dtype, double value) {
  const double step = ulp(dtype, value);
  const double rounded = std::rint(value / step) * step;
  if (element_size(dtype) == 1) return rounded;
  const bool overflows = std::abs(rounded) >= power_of_two(format_of(dtype).bias + 1);
  return overflows ? std::copysign(infinity, value) : rounded;
}

double ulp(DType dtype, double value) {
  if (dtype == DType::int8) return 1;
  if (dtype == DType::float8_e4m3fn && std::abs(value) >= 256) return 32;
  const Format format = format_of(dtype);
  return power_of_two(exponent_in(format, value) - format.fraction_bits);
}

Row::Row(const ConstTensorView& view, const Dims& shape, std::int64_t index)
    : data_(view.data), dtype_(view.dtype) {
  const std::size_t missing = shape.rank() - view.shape.rank();
  for (std::size_t axis = view.shape.rank(); axis-- > 0;) {
    const std::int64_t stride = view.shape[axis] == 1 ? 0 : view.strides[axis];
    if (axis + 1 == view.shape.rank()) {
      stride_ = stride;
    } else {
      start_ += index % shape[missing + axis] * stride;
      index /= shape[missing + axis];
    }
  }
}

std::int64_t row_length(const Dims& shape) {
  return shape.rank() == 0 ? 1 : shape[shape.rank() - 1];
}

std::int64_t row_count(const Dims& shape) {
  if (std::ranges::count(shape, 0) > 0) return 0;
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis + 1 < shape.rank(); ++axis) count *= shape[axis];
  return count;
}

}  // namespace fusedops::harness
