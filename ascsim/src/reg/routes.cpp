#include "reg/routes.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "machine/byte_mask.h"

namespace ascsim::detail {
namespace {

constexpr int patterns = static_cast<int>(Pattern::pack_high) + 1;
constexpr int widths = 4;  // 1, 2, 4 and 8 bytes.

int source_lane(Pattern pattern, int lane, int lanes) {
  const int half = lanes / 2;
  const int per_block = lanes / vector_blocks;
  switch (pattern) {
    case Pattern::straight: return lane;
    case Pattern::first: return 0;
    case Pattern::last: return lanes - 1;
    case Pattern::first_block: return lane % per_block;
    case Pattern::to_blocks: return lane / per_block;
    case Pattern::doubled: return lane / 2;
    case Pattern::evens: return 2 * lane;
    case Pattern::odds: return 2 * lane + 1;
    case Pattern::interleave_low: return lane % 2 * lanes + lane / 2;
    case Pattern::interleave_high: return lane % 2 * lanes + half + lane / 2;
    case Pattern::unpack_low: return lane % 2 == 0 ? lane / 2 : -1;
    case Pattern::unpack_high: return lane % 2 == 0 ? half + lane / 2 : -1;
    case Pattern::unpack4: return lane % 4 == 0 ? lane / 4 : -1;
    case Pattern::pack_low: return lane < half ? 2 * lane : -1;
    case Pattern::pack_high: return lane < half ? -1 : 2 * (lane - half);
  }
  return -1;
}

std::vector<Route> make_routes() {
  std::vector<Route> routes(std::size_t{patterns} * widths);
  for (int index = 0; index < patterns * widths; ++index) {
    const int width = 1 << (index % widths);
    Route& route = routes[index];
    for (int i = 0; i < vector_bytes; ++i) {
      const int lane =
          source_lane(static_cast<Pattern>(index / widths), i / width, vector_bytes / width);
      route.bytes[i] = lane < 0 ? -1 : lane * width + i % width;
      route.span = std::max(route.span, route.bytes[i] + 1);
    }
  }
  return routes;
}

}  // namespace

const Route& route_of(Layout layout) {
  static const std::vector<Route> routes = make_routes();
  // One table for every width, so that a straight route can be told by its address.
  const int width = layout.pattern == Pattern::straight ? 1 : layout.width;
  return routes[static_cast<int>(layout.pattern) * widths +
                std::countr_zero(static_cast<unsigned>(width))];
}

const Route& straight_route() { return route_of({Pattern::straight, 1}); }

}  // namespace ascsim::detail
