// The multi-dimensional copy of 3510.

#include <algorithm>

#include "ascsim/detail/transfer.h"
#include "machine/port.h"

namespace ascsim::detail {
namespace {

class NdCopier {
 public:
  NdCopier(const NdCopy& shape, Port& dst, const std::uint8_t* source)
      : shape_(shape), dst_(dst), source_(source) {}

  // Offsets are in elements. NOLINTNEXTLINE(misc-no-recursion): five deep at most.
  void run(int level, std::int64_t from, std::int64_t to, bool in_padding) {
    const std::int64_t element = shape_.element_bytes;
    if (level < 0) {
      if (in_padding && !shape_.pads_with_nearest) {
        return dst_.write(to * element, &shape_.constant, element);
      }
      return dst_.read_in(to * element, source_ + from * element, element);
    }
    const NdDimension& loop = shape_.dimensions[level];
    if (level == 0 && !in_padding && loop.source_stride == 1 && loop.destination_stride == 1 &&
        loop.left + loop.right == 0) {
      return dst_.read_in(to * element, source_ + from * element, loop.size * element);
    }
    for (std::int64_t i = -loop.left; i < loop.size + loop.right; ++i) {
      const std::int64_t nearest = std::clamp<std::int64_t>(i, 0, loop.size - 1);
      run(level - 1, from + nearest * loop.source_stride,
          to + (i + loop.left) * loop.destination_stride, in_padding || i != nearest);
    }
  }

 private:
  const NdCopy& shape_;
  Port& dst_;
  const std::uint8_t* source_;
};

// Whether some element of dst would be written twice, or one loop would weave into another.
bool loops_collide(std::array<NdDimension, 5> loops) {
  std::sort(loops.begin(), loops.end(), [](const NdDimension& a, const NdDimension& b) {
    return a.destination_stride < b.destination_stride;
  });
  std::int64_t span = 1;
  for (const NdDimension& loop : loops) {
    const std::int64_t count = loop.left + loop.size + loop.right;
    if (count > 1 && loop.destination_stride < span) return true;
    span += (count - 1) * loop.destination_stride;
  }
  return false;
}

// CANN gives no rate. This assumes a block for each cycle where the innermost loop is dense or
// repeats one element, and otherwise an element.
std::int64_t cycles_of(const NdCopy& shape) {
  std::int64_t cycles = 1;
  for (const NdDimension& loop : shape.dimensions) {
    const std::int64_t count = loop.left + loop.size + loop.right;
    const bool by_blocks =
        &loop == shape.dimensions.data() && loop.source_stride <= 1 && loop.destination_stride == 1;
    cycles *= by_blocks ? round_up(count * shape.element_bytes, block_bytes) / block_bytes : count;
  }
  return cycles;
}

}  // namespace

void copy(const Call& call, const Local& to, const Global& from, const NdCopy& shape) {
  Core& core = Core::enter(call);
  const auto address = static_cast<std::int64_t>(from.address);
  Footprint footprint(address, shape.element_bytes);
  constexpr std::int64_t most = (1 << 20) - 1;
  constexpr std::int64_t most_global = (std::int64_t{1} << 40) - 1;
  for (const NdDimension& loop : shape.dimensions) {
    check_range(call, "loopSize", loop.size, 1, most);
    check_range(call, "loopDstStride", loop.destination_stride, 0, most);
    check_range(call, "loopSrcStride", loop.source_stride, 0, most_global);
    if (loop.size < 1 || loop.size > most || loop.source_stride < 0 ||
        loop.source_stride > most_global) {
      return;
    }
    const std::int64_t stride = loop.source_stride * shape.element_bytes;
    check_range(call, "a loop's reach in bytes", (loop.size - 1) * stride, 0, most_global);
    footprint.repeat({loop.size, std::min(stride, most_global)});
  }
  if (loops_collide(shape.dimensions)) {
    core.findings.report(
        call, {Kind::overlap, in_ub(to.address), "the loops overlap or interleave in dst",
               "make each loopDstStride at least the span of the loops within it, "
               "padding included"});
    return;
  }
  core.begin(call, Pipe::mte2, Op::gather, Type::u8, cycles_of(shape));
  core.access_global(from, footprint, false, shape.element_bytes);
  Port dst(core, "dst", to, Direction::writes);
  NdCopier(shape, dst, host_pointer(address)).run(std::ssize(shape.dimensions) - 1, 0, 0, false);
  core.issue();
}

// Only another core's write can make that cache stale within a launch, and that is a finding
// already.
void invalidate_nd_cache(const Call& call) { Core::enter(call).issue(call, Pipe::mte2, Op::sync); }

}  // namespace ascsim::detail
