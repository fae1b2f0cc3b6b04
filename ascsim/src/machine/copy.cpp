// DataCopy and DataCopyPad.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ascsim/detail/transfer.h"
#include "machine/atomics.h"

namespace ascsim::detail {
namespace {

CopyLoops loops_of(Core& core, const Call& call, Setting<CopyLoops>& loops) {
  return core.arch() == 3510 ? loops.get(core.findings, call) : CopyLoops{};
}

bool is_empty(const Bursts& bursts, const CopyLoops& loops) {
  return bursts.count == 0 || bursts.bytes == 0 || loops[0].count == 0 || loops[1].count == 0;
}

// Calls body(source offset, destination offset) for each pass of the loops around a copy.
template <typename Body>
void for_each_pass(const CopyLoops& loops, Body body) {
  const auto& [inner, outer] = loops;
  for (std::int64_t j = 0; j < outer.count; ++j) {
    for (std::int64_t i = 0; i < inner.count; ++i) {
      body(j * outer.source_stride + i * inner.source_stride,
           j * outer.destination_stride + i * inner.destination_stride);
    }
  }
}

// Starts a copy to or from global memory, and returns that side's first byte.
std::uint8_t* begin_copy(Core& core, const Call& call, const Global& tensor, const Bursts& bursts,
                         const CopyLoops& loops, int element_bytes, bool writes,
                         bool is_atomic = false) {
  if (bursts.bytes % element_bytes != 0) {
    core.findings.report(
        call, {Kind::bad_parameter,
               {},
               fmt::format("blockLen is {} bytes, which is not whole elements of {}", bursts.bytes,
                           element_bytes),
               "give the length in bytes, as count * sizeof(T)"});
  }
  const auto address = static_cast<std::int64_t>(tensor.address);
  Footprint footprint(address, bursts.bytes);
  footprint.repeat(
      {bursts.count, bursts.bytes + (writes ? bursts.destination_gap : bursts.source_gap)});
  std::int64_t count = bursts.count;
  for (const CopyLoop& loop : loops) {
    count *= loop.count;
    footprint.repeat({loop.count, writes ? loop.destination_stride : loop.source_stride});
  }
  core.begin(call, writes ? Pipe::mte3 : Pipe::mte2, Op::copy, Type::u8, count);
  core.access_global(tensor, footprint, writes, bursts.any_address ? 1 : element_bytes).is_atomic =
      is_atomic;
  return host_pointer(address);
}

// Without a value, the bytes are unspecified.
void fill(Port& port, std::int64_t offset, std::int64_t bytes, std::optional<std::uint64_t> value,
          int element_bytes) {
  if (!value) return port.write_unknown(offset, bytes);
  for (std::int64_t done = 0; done < bytes; done += element_bytes) {
    port.write(offset + done, &*value, std::min<std::int64_t>(element_bytes, bytes - done));
  }
}

}  // namespace

Bursts whole_blocks(const Call& call, std::int64_t count, int element_bytes) {
  const std::int64_t bytes = count * element_bytes;
  if (const std::int64_t dropped = bytes % block_bytes; dropped != 0) {
    Core::enter(call).findings.report(
        call, {Kind::dropped_remainder,
               {},
               fmt::format("moves whole 32-byte blocks, so it drops the last {} of {} elements",
                           dropped / element_bytes, count),
               "use DataCopyPad, or round the count up where both buffers have room"});
  }
  return {1, bytes / block_bytes * block_bytes, 0, 0};
}

void copy(const Call& call, const Local& to, const Global& from, const Bursts& bursts,
          const Padding& padding) {
  Core& core = Core::enter(call);
  const CopyLoops loops = loops_of(core, call, core.registers.inbound_loops);
  if (is_empty(bursts, loops)) return;
  const int element = padding.element_bytes;
  const std::uint8_t* const source = begin_copy(core, call, from, bursts, loops, element, false);
  Port dst(core, "dst", to, Direction::writes);

  const std::int64_t left = bursts.compact ? 0 : padding.left * element;
  const std::int64_t right = bursts.compact ? 0 : padding.right * element;
  const std::int64_t padded = round_up(left + bursts.bytes + right, block_bytes);
  const std::int64_t pitch = bursts.compact ? bursts.bytes : padded + bursts.destination_gap;
  const std::optional<std::uint64_t> value =
      padding.has_value ? padding.value : core.registers.pad_value;

  for_each_pass(loops, [&](std::int64_t source_at, std::int64_t ub_at) {
    for (std::int64_t i = 0; i < bursts.count; ++i) {
      const std::uint8_t* const burst = source + source_at + i * (bursts.bytes + bursts.source_gap);
      const std::int64_t start = ub_at + i * pitch;
      const std::int64_t end = start + left + bursts.bytes;
      fill(dst, start, left, value, element);
      dst.read_in(start + left, burst, bursts.bytes);
      if (bursts.compact) continue;
      std::optional<std::uint64_t> filler = value;
      if (left == 0 && right == 0) {
        filler = 0;
        std::memcpy(&*filler, burst, std::min<std::int64_t>(element, bursts.bytes));
      }
      fill(dst, end, start + padded - end, filler, element);
    }
    if (bursts.compact) {
      const std::int64_t total = bursts.count * bursts.bytes;
      fill(dst, ub_at + total, round_up(total, block_bytes) - total, value, element);
    }
  });
  core.issue();
}

void copy(const Call& call, const Global& to, const Local& from, const Bursts& bursts,
          int element_bytes) {
  Core& core = Core::enter(call);
  const CopyLoops loops = loops_of(core, call, core.registers.outbound_loops);
  if (is_empty(bursts, loops)) return;
  const AtomicMode atomic = core.registers.atomic_mode.get(core.findings, call);
  if (atomic.is_on()) core.launch.scheduler.wait_for_turn(core.index);
  std::uint8_t* const destination =
      begin_copy(core, call, to, bursts, loops, element_bytes, true, atomic.is_on());
  Port src(core, "src", from, Direction::reads);
  const std::int64_t pitch =
      bursts.compact ? bursts.bytes : round_up(bursts.bytes, block_bytes) + bursts.source_gap;
  for_each_pass(loops, [&](std::int64_t ub_at, std::int64_t global_at) {
    for (std::int64_t i = 0; i < bursts.count; ++i) {
      std::uint8_t* const burst =
          destination + global_at + i * (bursts.bytes + bursts.destination_gap);
      const std::int64_t bytes = core.bytes_inside(burst, bursts.bytes);
      if (atomic.is_on()) {
        copy_atomically(core, atomic, src, ub_at + i * pitch, burst, bytes);
      } else {
        src.read_out(ub_at + i * pitch, burst, bytes, "global memory");
      }
    }
  });
  core.issue();
}

void copy(const Call& call, const Local& to, const Local& from, const Bursts& bursts) {
  Core& core = Core::enter(call);
  if (is_empty(bursts, {})) return;
  Instruction& instruction = core.begin(call, Pipe::v, Op::copy, Type::u8, 0);
  Port src(core, "src", from, Direction::reads);
  Port dst(core, "dst", to, Direction::writes);
  Vector data{};
  for (std::int64_t i = 0; i < bursts.count; ++i) {
    for (std::int64_t at = 0; at < bursts.bytes; at += vector_bytes) {
      const int bytes = static_cast<int>(std::min<std::int64_t>(bursts.bytes - at, vector_bytes));
      const std::int64_t repeat = instruction.repeats++;
      src.load(data, 0, i * (bursts.bytes + bursts.source_gap) + at, bytes, repeat);
      dst.store(data, 0, i * (bursts.bytes + bursts.destination_gap) + at, bytes, repeat);
    }
  }
  dst.check_overlap(src, Sharing::exact);
  core.issue();
}

void set_pad_value(const Call& call, std::uint64_t value) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  core.registers.pad_value = value;
}

void set_copy_loops(const Call& call, bool inbound, CopyLoop inner, CopyLoop outer) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  constexpr std::int64_t most_local = (1 << 21) - 1;
  constexpr std::int64_t most_global = (std::int64_t{1} << 40) - 1;
  for (CopyLoop* loop : {&inner, &outer}) {
    std::int64_t& local = inbound ? loop->destination_stride : loop->source_stride;
    std::int64_t& global = inbound ? loop->source_stride : loop->destination_stride;
    check_range(call, "a loop's size", loop->count, 0, most_local);
    check_range(call, "a loop's stride in UB", local, 0, most_local);
    check_range(call, "a loop's stride in global memory", global, 0, most_global);
    if (local % block_bytes != 0) {
      core.findings.report(call, {Kind::misaligned,
                                  {},
                                  fmt::format("a loop's stride in UB is {} bytes", local),
                                  "make it a multiple of 32"});
    }
    loop->count &= most_local;
    local &= most_local;
    global &= most_global;
  }
  (inbound ? core.registers.inbound_loops : core.registers.outbound_loops).set({inner, outer});
}

}  // namespace ascsim::detail
