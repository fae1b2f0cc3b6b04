#include "timing/memory_system.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "machine/byte_mask.h"

namespace ascsim::detail {

double Server::serve(double now_ns, double ns) {
  busy_ns += ns;
  return free_ns = std::max(free_ns, now_ns) + ns;
}

double MemorySystem::hbm_busy_ns() const {
  double ns = 0;
  for (const Server& channel : channels_) ns += channel.busy_ns;
  return ns / hbm_channels;
}

double MemorySystem::serve_by_hbm(int channel, double bytes, double now_ns) {
  if (bytes == 0) return now_ns;
  return channels_[channel].serve(now_ns, bytes * hbm_channels / chip_.memory.hbm_bytes_per_ns);
}

// Turning a channel from reads to writes is slow, so it gathers writes and does them together. A
// tile that waits for all of its lines then often waits for one such burst.
double MemorySystem::write_back(L2::WriteBack line, double now_ns) {
  double& bytes = gathered_bytes_[line.channel];
  bytes += line.sectors * double{sector_bytes};
  if (bytes < chip_.memory.write_burst_bytes) return now_ns;
  return serve_by_hbm(line.channel, std::exchange(bytes, 0) * chip_.memory.write_factor, now_ns);
}

// Cores take turns at a line. One that has it to itself does not wait for its own requests.
double MemorySystem::wait_for(L2::Line& line, const Request& request, double now_ns) const {
  const double free_ns = line.free_ns - cache_.clock_ns;
  line.has_queue = free_ns > now_ns && (line.has_queue || line.last_core != request.core);
  const double start_ns = line.has_queue ? free_ns : now_ns;
  const bool must_read = request.writes && (request.offset | request.bytes) % block_bytes != 0;
  line.last_core = static_cast<std::int16_t>(request.core);
  line.free_ns = cache_.clock_ns + start_ns + chip_.memory.line_ns * (must_read ? 2 : 1);
  return start_ns;
}

MemorySystem::Reply MemorySystem::serve(const Request& request, double now_ns) {
  const MemoryCosts& costs = chip_.memory;
  const std::int64_t begin = request.offset % l2_line_bytes;
  const std::int64_t end = begin + request.bytes;
  const auto sectors =
      static_cast<std::uint8_t>((2U << (end - 1) / sector_bytes) - (1U << begin / sector_bytes));
  const auto bytes_in = [](unsigned some) { return std::popcount(some) * double{sector_bytes}; };
  const double least = (begin | end) % sector_bytes != 0 ? costs.ragged_bytes : 0;

  L2::Line& line = cache_.line(request.buffer + request.offset - begin);
  const unsigned missing = sectors & ~unsigned{line.valid};
  double served_ns = wait_for(line, request, now_ns);
  double hbm_bytes = 0;
  if (request.skips_l2 && missing != 0) {
    hbm_bytes = std::max({bytes_in(sectors), least, costs.uncached_bytes}) *
                (request.writes ? costs.write_factor : 1);
    // Without L2 to hold it, a request that waits for its line keeps the channel waiting too.
    if (line.has_queue) {
      hbm_bytes = std::max(hbm_bytes, costs.line_ns * costs.hbm_bytes_per_ns / hbm_channels);
    }
  } else {
    const double bytes_per_ns = costs.l2_bytes_per_cycle * chip_.cores * chip_.cycles_per_ns;
    const double ns = std::max(bytes_in(sectors), least) / bytes_per_ns;
    served_ns = std::max(served_ns, l2_.serve(now_ns, ns));
    if (!request.writes && missing != 0) hbm_bytes = std::max(bytes_in(missing), least);
    line.valid |= sectors;
    if (request.writes) line.dirty |= sectors;
  }
  served_ns = std::max(served_ns, serve_by_hbm(line.channel, hbm_bytes, now_ns));
  if (!request.skips_l2) {  // The request waits for room.
    const L2::WriteBack old = cache_.touch(line, chip_.l2_bytes / l2_line_bytes);
    served_ns = std::max(served_ns, write_back(old, now_ns));
  }

  const CopyCosts& copy = chip_.copy;
  const double in_l2_ns = request.writes ? copy.write_latency_ns : copy.l2_latency_ns;
  return {served_ns, hbm_bytes != 0 ? copy.hbm_latency_ns : in_l2_ns,
          static_cast<int>(bytes_in(sectors))};
}

}  // namespace ascsim::detail
