#include "numerics/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "numerics/small_floats.h"

namespace ascsim::detail {
namespace {

template <typename Integer>
struct IntegerCodec {
  using Bits = std::make_unsigned_t<Integer>;
  static double decode(std::uint64_t bits) {
    return static_cast<double>(static_cast<Integer>(bits));
  }
  static Bits encode(double number, Round round) {
    using Limits = std::numeric_limits<Integer>;
    if (std::isnan(number)) return 0;
    const double whole = std::max<double>(round_to_integer(number, round), Limits::min());
    const bool is_over = whole >= static_cast<double>(Limits::max());
    return static_cast<Bits>(is_over ? Limits::max() : static_cast<Integer>(whole));
  }
};

struct Int4Codec {
  using Bits = void;
  static double decode(std::uint64_t bits) { return static_cast<int>((bits & 0xF) ^ 8) - 8; }
  static std::uint8_t encode(double number, Round round) {
    return IntegerCodec<std::int8_t>::encode(std::clamp(number, -8.0, 7.0), round) & 0xF;
  }
};

struct SmallFloatCodec {
  using Bits = void;
  [[nodiscard]] double decode(std::uint64_t bits) const { return table.decode(bits); }
  [[nodiscard]] std::uint8_t encode(double number, Round round) const {
    return table.encode(number, round);
  }
  const SmallFloat& table;
};

struct DoubleCodec {
  using Bits = std::uint64_t;
  static double decode(Bits bits) { return std::bit_cast<double>(bits); }
  static Bits encode(double number, Round /*round*/) { return std::bit_cast<Bits>(number); }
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
    case Type::boolean:
    case Type::u8: return function(IntegerCodec<std::uint8_t>{});
    case Type::i8: return function(IntegerCodec<std::int8_t>{});
    case Type::u16: return function(IntegerCodec<std::uint16_t>{});
    case Type::i16: return function(IntegerCodec<std::int16_t>{});
    case Type::u32: return function(IntegerCodec<std::uint32_t>{});
    case Type::i32: return function(IntegerCodec<std::int32_t>{});
    case Type::f16: return function(NarrowCodec<Float16>{});
    case Type::bf16: return function(NarrowCodec<BFloat16>{});
    case Type::f32: return function(FloatCodec{});
    case Type::u64: return function(IntegerCodec<std::uint64_t>{});
    case Type::i64: return function(IntegerCodec<std::int64_t>{});
    case Type::i4: return function(Int4Codec{});
    case Type::f64: return function(DoubleCodec{});
    default: return function(SmallFloatCodec{SmallFloat::of(type)});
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

double to_number(Type type, std::uint64_t bits) {
  return with_codec(type, [&](auto codec) { return codec.decode(bits); });
}

std::uint64_t to_bits(Type type, double number, Round round) {
  return with_codec(type, [&](auto codec) -> std::uint64_t { return codec.encode(number, round); });
}

double in_type(Type type, double number) {
  return to_number(type,
                   is_float(type) ? to_bits(type, number) : static_cast<std::int64_t>(number));
}

double largest(Type type) { return to_number(type, to_bits(type, 0x1p200, Round::trunc)); }

void to_numbers(Type type, const Vector& from, int lanes, Numbers& to) {
  with_codec(type, [&]<typename Codec>(Codec codec) {
    for (int i = 0; i < lanes; ++i) {
      if constexpr (std::is_void_v<typename Codec::Bits>) {
        to[i] = codec.decode(get_element(from.bytes, i, type));
      } else {
        to[i] = codec.decode(get_lane(from.bytes, i, sizeof(typename Codec::Bits)));
      }
    }
  });
}

void from_numbers(Type type, const Numbers& from, int lanes, Round round, Vector& to) {
  with_codec(type, [&]<typename Codec>(Codec codec) {
    for (int i = 0; i < lanes; ++i) {
      if constexpr (std::is_void_v<typename Codec::Bits>) {
        set_element(to.bytes, i, type, codec.encode(from[i], round));
      } else {
        set_lane(to.bytes, i, sizeof(typename Codec::Bits), codec.encode(from[i], round));
      }
    }
  });
}

Vector filled(std::uint64_t bits, int width) {
  const auto element = low_bits<std::uint64_t>(8 * width);
  const std::uint64_t word = (bits & element) * (all_bits / element);
  Vector vector{};
  for (int at = 0; at < vector_bytes; at += sizeof word) {
    std::memcpy(&vector.bytes[at], &word, sizeof word);
  }
  return vector;
}

}  // namespace ascsim::detail
