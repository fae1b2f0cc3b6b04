// Elements as doubles, which hold every value of every type exactly.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "machine/byte_mask.h"

namespace ascsim::detail {

constexpr int most_lanes = vector_bytes / 2;
using Numbers = std::array<double, most_lanes>;

constexpr bool is_float(Type type) {
  return type == Type::f16 || type == Type::bf16 || type == Type::f32;
}

double to_number(Type type, std::uint32_t bits);
// An integer type saturates, and takes NaN as 0.
std::uint32_t to_bits(Type type, double number, Round round = Round::none);
// The result of an addition in that type: a float is rounded, and an integer wraps.
double in_type(Type type, double number);
double round_to_integer(double number, Round round);

void to_numbers(Type type, const Vector& from, int lanes, Numbers& to);
void from_numbers(Type type, const Numbers& from, int lanes, Round round, Vector& to);

using Bytes = decltype(Vector::bytes);

inline std::uint32_t get_lane(const Bytes& bytes, int lane, int width) {
  std::uint32_t bits = bytes[lane * width];
  if (width > 1) bits |= std::uint32_t{bytes[lane * width + 1]} << 8;
  if (width > 2) std::memcpy(&bits, &bytes[lane * width], 4);
  return bits;
}

inline void set_lane(Bytes& bytes, int lane, int width, std::uint32_t bits) {
  for (int i = 0; i < width; ++i) {
    bytes[lane * width + i] = static_cast<std::uint8_t>(bits >> 8 * i);
  }
}

inline bool is_unknown(const Vector& vector, int lane, int width) {
  return get_lane(vector.unknown, lane, width) != 0;
}

inline void set_lane(Vector& vector, int lane, int width, std::uint32_t bits, bool unknown) {
  set_lane(vector.bytes, lane, width, bits);
  set_lane(vector.unknown, lane, width, unknown ? ~0U : 0);
}

inline void copy_lane(Vector& to, int to_lane, const Vector& from, int from_lane, int width) {
  set_lane(to.bytes, to_lane, width, get_lane(from.bytes, from_lane, width));
  set_lane(to.unknown, to_lane, width, get_lane(from.unknown, from_lane, width));
}

inline bool has_unknown(const Vector& vector) {
  return any_set(vector.unknown.data(), vector_bytes);
}

Vector filled(std::uint32_t bits, int width);

}  // namespace ascsim::detail
