// Parameters that the chip keeps in a field of a fixed width.
#pragma once

#include <limits>

#include "ascsim/ascendc/language.h"

ASCSIM_BEGIN_API
namespace sim {

// Reads as a T, but remembers the value that it was given, so that a call can tell if that wrapped.
template <typename T>
class Field {
 public:
  Field() = default;
  template <typename U, typename = std::enable_if_t<std::is_convertible_v<U, int64_t>>>
  constexpr Field(U value) : given_(static_cast<int64_t>(value)) {}

  constexpr operator T() const { return static_cast<T>(given_); }
  constexpr Field& operator+=(int64_t other) { return *this = given_ + other; }
  constexpr Field& operator-=(int64_t other) { return *this = given_ - other; }
  constexpr Field& operator*=(int64_t other) { return *this = given_ * other; }
  constexpr Field& operator<<=(int other) { return *this *= int64_t{1} << other; }
  constexpr Field& operator&=(int64_t other) { return *this = given_ & other; }
  constexpr Field& operator|=(int64_t other) { return *this = given_ | other; }
  constexpr Field& operator^=(int64_t other) { return *this = given_ ^ other; }
  constexpr Field& operator/=(int64_t other) { return unless_wrapped(given_ / other); }
  constexpr Field& operator%=(int64_t other) { return unless_wrapped(given_ % other); }
  constexpr Field& operator>>=(int other) { return unless_wrapped(given_ >> other); }
  constexpr Field& operator++() { return *this += 1; }
  constexpr Field& operator--() { return *this -= 1; }
  constexpr T operator++(int) { return static_cast<T>((++*this).given_ - 1); }
  constexpr T operator--(int) { return static_cast<T>((--*this).given_ + 1); }

  // The value that the chip would see, after a finding if that is not the one given.
  int64_t checked(const Call& call, const char* name, int64_t most = std::numeric_limits<T>::max(),
                  int64_t least = 0) const {
    if (given_ >= least && given_ <= most) return given_;
    check_range(call, name, given_, least, most);
    return sizeof(T) < 8 ? static_cast<T>(given_) : given_ & most;
  }

 private:
  // Dividing would bring a wrapped value back into range, but not to what the chip has.
  constexpr Field& unless_wrapped(int64_t result) {
    return given_ == static_cast<T>(given_) ? *this = result : *this;
  }

  int64_t given_;
};

// A Field in a struct of parameters. No number converts to it, or `c ? p.member : 0` would be
// ambiguous.
template <typename T>
struct Member : Field<T> {
  constexpr explicit Member(Field<T> value) : Field<T>(value) {}
  constexpr Member& operator=(Field<T> value) { return *this = Member(value); }
};

using U8 = Field<uint8_t>;
using U16 = Field<uint16_t>;
using U32 = Field<uint32_t>;

}  // namespace sim
ASCSIM_END_API
