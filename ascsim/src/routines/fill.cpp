// InitGlobalMemory.

#include <algorithm>

#include "ascsim/detail/routines.h"
#include "ascsim/detail/transfer.h"
#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

// A second fill with one value rewrites what the first is still copying, to no effect.
bool is_filled_with(const Core& core, std::int64_t address, std::int64_t bytes,
                    const Vector& pattern) {
  for (std::int64_t i = 0; i < bytes; ++i) {
    if (core.ub.bytes[address + i] != pattern.bytes[i % vector_bytes]) return false;
  }
  return !any_set(&core.ub.unknown[address], bytes);
}

}  // namespace

void fill_global(const Call& call, Global dst, std::int64_t bytes, std::uint64_t value, int width,
                 bool ends_with_barrier) {
  Core& core = Core::enter(call);
  const Local stack = core.queues.stack_buffer(call);
  const std::int64_t room = std::min<std::int64_t>(stack.end - stack.address, 255 * vector_bytes);
  if (room < block_bytes) {
    core.findings.stop(call,
                       {Kind::out_of_bounds, in_ub(stack.address), "has no room for its workspace",
                        "leave some UB unallocated, or call it before InitBuffer"});
  }
  const Vector pattern = filled(value, width);
  if (!is_filled_with(core, stack.address, room, pattern)) {
    const Type type = width == 8 ? Type::u64 : Type::u32;
    elementwise(call, {Op::move, type, type},
                {Repeats::Mask::count, static_cast<std::uint64_t>(room / size_of(type))}, {stack},
                {Source::From::scalar, {}, get_lane(pattern.bytes, 0, size_of(type))});
  }
  core.flags.synchronize(call, {Pipe::v, Pipe::mte3});
  for (; bytes > 0; bytes -= room, dst.address += room) {
    copy(call, dst, stack, {1, std::min(bytes, room), 0, 0, false, true}, width);
  }
  if (ends_with_barrier) core.flags.barrier(call, Pipe::mte3);
}

}  // namespace ascsim::detail
