// The floating-point types of eight and four bits, which are few enough values for a table.
#pragma once

#include <cstdint>
#include <vector>

#include "ascsim/detail/types.h"

namespace ascsim::detail {

class SmallFloat {
 public:
  static const SmallFloat& of(Type type);

  [[nodiscard]] double decode(std::uint64_t bits) const { return values_[bits % values_.size()]; }
  [[nodiscard]] std::uint8_t encode(double number, Round round) const;
  [[nodiscard]] double largest() const { return values_[ascending_.back()]; }

 private:
  explicit SmallFloat(Type type);

  Type type_;
  std::vector<double> values_;           // By their bits.
  std::vector<std::uint8_t> ascending_;  // The bits of the finite ones that have no sign.
};

}  // namespace ascsim::detail
