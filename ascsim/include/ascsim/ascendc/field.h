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
  constexpr Field& operator/=(int64_t other) { return *this = given_ / other; }

  // This, unless a copy of it has since been changed to `value`.
  [[nodiscard]] constexpr Field now(T value) const {
    return value == T{*this} ? *this : Field(value);
  }

  // The value that the chip would see, after a finding if that is not the one given.
  int64_t checked(const Call& call, const char* name, int64_t most = std::numeric_limits<T>::max(),
                  int64_t least = 0) const {
    if (given_ >= least && given_ <= most) return given_;
    check_range(call, name, given_, least, most);
    return sizeof(T) < 8 ? static_cast<T>(given_) : given_ & most;
  }

 private:
  int64_t given_;
};

using U8 = Field<uint8_t>;
using U16 = Field<uint16_t>;
using U32 = Field<uint32_t>;

}  // namespace sim
ASCSIM_END_API
