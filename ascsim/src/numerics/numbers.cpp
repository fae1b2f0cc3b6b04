#include "numerics/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace ascsim::detail {
namespace {

template <typename Integer>
struct IntegerCodec {
  using Bits = std::make_unsigned_t<Integer>;
  static double decode(std::uint32_t bits) { return static_cast<Integer>(bits); }
  static Bits encode(double number, Round round) {
    using Limits = std::numeric_limits<Integer>;
    if (std::isnan(number)) return 0;
    return static_cast<Bits>(static_cast<Integer>(
        std::clamp<double>(round_to_integer(number, round), Limits::min(), Limits::max())));
  }
};

template <typename Format>
struct NarrowCodec : Format {
  using Bits = std::uint16_t;
};

// As Float32, but the host does the usual cases.
struct FloatCodec {
  using Bits = std::uint32_t;
  static double decode(Bits bits) { return std::bit_cast<float>(bits); }
  static Bits encode(double number, Round round) {
    if (round > Round::nearest_even) return Float32::encode(number, round);
    return std::isnan(number) ? Float32::nan : std::bit_cast<Bits>(static_cast<float>(number));
  }
};

template <typename Function>
auto with_codec(Type type, Function function) {
  switch (type) {
    case Type::u8: return function(IntegerCodec<std::uint8_t>{});
    case Type::i8: return function(IntegerCodec<std::int8_t>{});
    case Type::u16: return function(IntegerCodec<std::uint16_t>{});
    case Type::i16: return function(IntegerCodec<std::int16_t>{});
    case Type::u32: return function(IntegerCodec<std::uint32_t>{});
    case Type::i32: return function(IntegerCodec<std::int32_t>{});
    case Type::f16: return function(NarrowCodec<Float16>{});
    case Type::bf16: return function(NarrowCodec<BFloat16>{});
    default: return function(FloatCodec{});
  }
}

}  // namespace

double round_to_integer(double number, Round round) {
  switch (round) {
    case Round::floor: return std::floor(number);
    case Round::ceil: return std::ceil(number);
    case Round::nearest_away: return std::round(number);
    case Round::trunc: return std::trunc(number);
    default: return std::nearbyint(number);
  }
}

double to_number(Type type, std::uint32_t bits) {
  return with_codec(type, [&](auto codec) { return codec.decode(bits); });
}

std::uint32_t to_bits(Type type, double number, Round round) {
  return with_codec(type, [&](auto codec) -> std::uint32_t { return codec.encode(number, round); });
}

double in_type(Type type, double number) {
  return to_number(type, is_float(type)
                             ? to_bits(type, number)
                             : static_cast<std::uint32_t>(static_cast<std::int64_t>(number)));
}

void to_numbers(Type type, const Vector& from, int lanes, Numbers& to) {
  with_codec(type, [&]<typename Codec>(Codec) {
    for (int i = 0; i < lanes; ++i) {
      typename Codec::Bits bits = 0;
      std::memcpy(&bits, &from.bytes[i * sizeof bits], sizeof bits);
      to[i] = Codec::decode(bits);
    }
  });
}

void from_numbers(Type type, const Numbers& from, int lanes, Round round, Vector& to) {
  with_codec(type, [&]<typename Codec>(Codec) {
    for (int i = 0; i < lanes; ++i) {
      const auto bits = static_cast<typename Codec::Bits>(Codec::encode(from[i], round));
      std::memcpy(&to.bytes[i * sizeof bits], &bits, sizeof bits);
    }
  });
}

Vector filled(std::uint32_t bits, int width) {
  const auto element = low_bits<std::uint32_t>(8 * width);
  const std::uint32_t word = (bits & element) * (~0U / element);
  Vector vector{};
  for (int at = 0; at < vector_bytes; at += sizeof word) {
    std::memcpy(&vector.bytes[at], &word, sizeof word);
  }
  return vector;
}

}  // namespace ascsim::detail
