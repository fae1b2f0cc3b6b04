// The roof, for roof.py to call through ctypes.

#include <cstddef>
#include <functional>

#include "fusedops/export.h"
#include "harness/speed/roof.h"

using Loop = std::function<void()>;

extern "C" {

/// The first `writes` of the `count` buffers are outputs.
FUSEDOPS_API Loop* roof_create(std::byte* const* buffers, const std::size_t* sizes, int count,
                               int writes, int threads) {
  fusedops::harness::Traffic traffic;
  for (int i = 0; i < writes; ++i) traffic.writes.emplace_back(buffers[i], sizes[i]);
  for (int i = writes; i < count; ++i) traffic.reads.emplace_back(buffers[i], sizes[i]);
  return new Loop(fusedops::harness::fastest_stream(traffic, threads));
}

FUSEDOPS_API void roof_run(const Loop* loop) { (*loop)(); }

FUSEDOPS_API void roof_destroy(Loop* loop) { delete loop; }
}
