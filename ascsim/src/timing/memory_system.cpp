#include "timing/memory_system.h"

#include <algorithm>
#include <bit>

namespace ascsim::detail {

double MemorySystem::Server::serve(double now_ns, double ns) {
  busy_ns += ns;
  return free_ns = std::max(free_ns, now_ns) + ns;
}

MemorySystem::Reply MemorySystem::serve(const Request& request, double now_ns) {
  const MemoryCosts& costs = chip_.memory;
  const std::int64_t begin = request.offset % l2_line_bytes;
  const std::int64_t end = begin + request.bytes;
  const auto sectors =
      static_cast<std::uint8_t>((2U << (end - 1) / sector_bytes) - (1U << begin / sector_bytes));
  const auto bytes_in = [](unsigned some) { return std::popcount(some) * double{sector_bytes}; };
  const double least = (begin | end) % sector_bytes != 0 ? costs.ragged_bytes : 0;

  L2::Line& line = cache_.line(request.buffer, request.offset / l2_line_bytes);
  const unsigned missing = sectors & ~unsigned{line.valid};
  double l2_bytes = 0;
  double hbm_bytes = 0;
  if (request.skips_l2 && missing != 0) {
    hbm_bytes = std::max({bytes_in(sectors), least, costs.uncached_bytes}) *
                (request.writes ? costs.write_factor : 1);
  } else {
    l2_bytes = std::max(bytes_in(sectors), least);
    if (!request.writes && missing != 0) hbm_bytes = std::max(bytes_in(missing), least);
    line.valid |= sectors;
    if (request.writes) line.dirty |= sectors;
  }
  const bool is_in_hbm = hbm_bytes != 0;
  const double clock_ns = cache_.clock_ns + now_ns;
  if (line.last_core != request.core && line.last_end > clock_ns) {
    (is_in_hbm ? hbm_bytes : l2_bytes) += costs.contended_bytes;
  }
  if (!request.skips_l2) {  // The request waits for room.
    hbm_bytes +=
        cache_.touch(line, chip_.l2_bytes / l2_line_bytes) * sector_bytes * costs.write_factor;
  }

  Reply reply{now_ns, is_in_hbm ? chip_.copy.hbm_latency_ns : chip_.copy.l2_latency_ns,
              static_cast<int>(bytes_in(sectors))};
  if (l2_bytes != 0) reply.served_ns = l2.serve(now_ns, l2_bytes / costs.l2_bytes_per_ns);
  if (hbm_bytes != 0) {
    reply.served_ns =
        std::max(reply.served_ns, hbm.serve(now_ns, hbm_bytes / chip_.hbm_bytes_per_ns));
  }
  line.last_core = static_cast<std::int16_t>(request.core);
  line.last_end = cache_.clock_ns + reply.served_ns + reply.latency_ns;
  return reply;
}

}  // namespace ascsim::detail
