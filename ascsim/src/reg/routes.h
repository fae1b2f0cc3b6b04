// The patterns of loads, stores and rearrangements, as tables.
#pragma once

#include <array>
#include <cstdint>

#include "ascsim/detail/reg.h"

namespace ascsim::detail {

// For each byte of a register, the byte that it comes from or goes to; -1 for none. Two source
// registers count as one of 512 bytes.
struct Route {
  std::array<std::int32_t, vector_bytes> bytes;
  std::int32_t span = 0;  // One past the highest.
};

inline Route no_route() {
  Route route{};
  route.bytes.fill(-1);
  return route;
}

const Route& route_of(Layout layout);
const Route& straight_route();

}  // namespace ascsim::detail
