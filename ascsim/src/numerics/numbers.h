// Elements as doubles, which hold every value exactly but the larger 64-bit integers.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "machine/byte_mask.h"

namespace ascsim::detail {

constexpr int most_lanes = vector_bytes;
using Numbers = std::array<double, most_lanes>;

constexpr bool is_signed(Type type) {
  return type == Type::i4 || type == Type::i8 || type == Type::i16 || type == Type::i32 ||
         type == Type::i64;
}

// The result of an addition in that type: a float is rounded, and an integer wraps.
double in_type(Type type, double number);
double round_to_integer(double number, Round round);
double largest(Type type);

void to_numbers(Type type, const Vector& from, int lanes, Numbers& to);
void from_numbers(Type type, const Numbers& from, int lanes, Round round, Vector& to);

using Bytes = decltype(Vector::bytes);

inline std::uint64_t get_lane(const Bytes& bytes, int lane, int width) {
  if (width == 1) return bytes[lane];
  std::uint64_t bits = 0;
  if (width == 2) std::memcpy(&bits, &bytes[lane * 2], 2);
  if (width == 4) std::memcpy(&bits, &bytes[lane * 4], 4);
  if (width == 8) std::memcpy(&bits, &bytes[lane * 8], 8);
  return bits;
}

inline void set_lane(Bytes& bytes, int lane, int width, std::uint64_t bits) {
  if (width == 1) bytes[lane] = static_cast<std::uint8_t>(bits);
  if (width == 2) std::memcpy(&bytes[lane * 2], &bits, 2);
  if (width == 4) std::memcpy(&bytes[lane * 4], &bits, 4);
  if (width == 8) std::memcpy(&bytes[lane * 8], &bits, 8);
}

// As those, for a type that may have four bits. The even element is the lower half of its byte.
inline std::uint64_t get_element(const Bytes& bytes, int lane, Type type) {
  if (bits_in(type) != 4) return get_lane(bytes, lane, size_of(type));
  return bytes[lane / 2] >> (lane % 2 * 4) & 0xFU;
}

inline void set_element(Bytes& bytes, int lane, Type type, std::uint64_t bits) {
  if (bits_in(type) != 4) return set_lane(bytes, lane, size_of(type), bits);
  const int shift = lane % 2 * 4;
  bytes[lane / 2] =
      static_cast<std::uint8_t>((bytes[lane / 2] & 0xF0 >> shift) | (bits & 0xF) << shift);
}

constexpr std::uint64_t all_bits = ~std::uint64_t{0};

inline bool is_unknown(const Vector& vector, int lane, int width) {
  return get_lane(vector.unknown, lane, width) != 0;
}

inline void set_lane(Vector& vector, int lane, int width, std::uint64_t bits, bool unknown) {
  set_lane(vector.bytes, lane, width, bits);
  set_lane(vector.unknown, lane, width, unknown ? all_bits : 0);
}

inline void copy_lane(Vector& to, int to_lane, const Vector& from, int from_lane, int width) {
  set_lane(to.bytes, to_lane, width, get_lane(from.bytes, from_lane, width));
  set_lane(to.unknown, to_lane, width, get_lane(from.unknown, from_lane, width));
}

inline bool has_unknown(const Vector& vector) {
  return any_set(vector.unknown.data(), vector_bytes);
}

Vector filled(std::uint64_t bits, int width);

}  // namespace ascsim::detail
