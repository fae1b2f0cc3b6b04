// Brcb, and the calls that gather or scatter by a table.

#include <fmt/format.h>

#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

// Whether the offset that came from `entry`, at `address`, can be followed.
bool check_offset(Core& core, const Call& call, const Vector& entry, std::int64_t offset, int width,
                  std::int64_t address) {
  if (is_unknown(entry, 0, 4)) {
    core.findings.report(call, {Kind::never_written, in_ub(address),
                                "takes an offset from data that was never written",
                                "write every offset that the count or the mask covers"});
    return false;
  }
  if (offset % width != 0) {
    core.findings.report(call,
                         {Kind::misaligned, in_ub(address),
                          fmt::format("an offset is {}, for elements of {} bytes", offset, width),
                          "give offsets in bytes, as index * sizeof(T)"});
  }
  if (core.arch() == 3510 && width == 2) {
    check_range(call, "an offset", get_lane(entry.bytes, 0, 4), 0, (1 << 17) - 1);
  }
  return true;
}

}  // namespace

void broadcast_blocks(const Call& call, Type type, std::int64_t times, const Strided& dst,
                      const Local& src) {
  Core& core = Core::enter(call);
  const int width = size_of(type);
  const int lanes = vector_bytes / width;
  // It heeds neither the mask nor its mode, though 2201 fills the mask.
  if (core.arch() == 2201) core.registers.mask.reset();
  if (core.arch() == 3510) check_range(call, "repeatTime", times, 1, 255);
  const Plan plan = Plan::of_count(lanes, times * lanes);
  if (plan.times == 0) return;
  core.begin(call, Pipe::v, Op::rearrange, type, times);
  Port from(core, "src", src, Direction::reads);
  Operand out(core, "dst", dst, Direction::writes, plan, type);
  Vector eight{};
  Vector result{};
  for (std::int64_t repeat = 0; repeat < times; ++repeat) {
    from.load(eight, 0, repeat * vector_blocks * width, vector_blocks * width, repeat);
    for (int i = 0; i < lanes; ++i) copy_lane(result, i, eight, i * width / block_bytes, width);
    out.store(result, repeat);
  }
  out.port.check_overlap(from, Sharing::none);
  core.issue();
}

void gather(const Call& call, Type type, const Repeats& repeats, const Strided& dst,
            const Local& src, const Local& offsets, std::int64_t base) {
  Core& core = Core::enter(call);
  const int width = size_of(type);
  const int lanes = vector_bytes / width;
  const Plan plan = make_masked_plan(core, call, repeats, lanes);
  if (repeats.mask == Repeats::Mask::count) {
    // 2201 makes one call of all the whole repeats.
    if (core.arch() == 2201) {
      check_range(call, "count", static_cast<std::int64_t>(repeats.low), 0, 256 * lanes - 1);
    }
  } else if (!core.registers.counter_mode.get(core.findings, call)) {
    write_mask(core, repeats);  // On 3510 too, whatever its form.
  }
  if (plan.times == 0) return;
  core.begin(call, Pipe::v, Op::gather, type, plan.times);
  Port from(core, "src", src, Direction::reads);
  Port table(core, "srcOffset", offsets, Direction::reads);
  Operand out(core, "dst", dst, Direction::writes, plan, type);
  Vector entry{};
  Vector result{};
  std::optional<std::int64_t> unmoved;  // An element that is its own source, and so is only read.
  for (std::int64_t repeat = 0; repeat < plan.times; ++repeat) {
    ByteMask moved;
    for (int i = 0; i < plan.lanes; ++i) {
      if (!plan.active(repeat)[i]) continue;
      const std::int64_t at = (repeat * plan.lanes + i) * 4;
      table.load(entry, 0, at, 4, repeat);
      const std::int64_t offset = base + get_lane(entry.bytes, 0, 4);
      if (check_offset(core, call, entry, offset, width, offsets.address + at)) {
        from.load(result, i * width, offset, width, repeat);
      }
      if (src.address + offset == dst.tensor.address + out.offset(repeat) + i * width) {
        unmoved = src.address + offset;
      } else {
        moved.add(i * width, width);
      }
    }
    out.port.store(result, out.offset(repeat), 1, moved, repeat);
  }
  out.port.check_overlap(from, Sharing::none);
  if (unmoved) {
    core.findings.report(call, {Kind::overlap, in_ub(*unmoved),
                                "dst overlaps src, where it rewrites elements with themselves",
                                "use separate memory", nullptr, Severity::warning});
  }
  out.port.check_overlap(table, width == 4 ? Sharing::exact : Sharing::narrowing);
  core.issue();
}

void scatter(const Call& call, Type type, const Repeats& repeats, const Local& dst,
             const Strided& src, const Local& offsets, std::int64_t base) {
  Core& core = Core::enter(call);
  const int width = size_of(type);
  const Plan plan = make_masked_plan(core, call, repeats, vector_bytes / width);
  if (plan.times == 0) return;
  core.begin(call, Pipe::v, Op::gather, type, plan.times);
  Operand from(core, "src", src, Direction::reads, plan, type);
  Port table(core, "dstOffset", offsets, Direction::reads);
  Port out(core, "dst", dst, Direction::writes);
  Vector entry{};
  Vector values{};
  for (std::int64_t repeat = 0; repeat < plan.times; ++repeat) {
    from.load(values, repeat);
    for (int i = 0; i < plan.lanes; ++i) {
      if (!plan.active(repeat)[i]) continue;
      const std::int64_t at = (repeat * plan.lanes + i) * 4;
      table.load(entry, 0, at, 4, repeat);
      const std::int64_t offset = base + get_lane(entry.bytes, 0, 4);
      if (check_offset(core, call, entry, offset, width, offsets.address + at)) {
        out.store(values, i * width, offset, width, repeat);
      }
    }
  }
  out.check_overlap(from.port, Sharing::none);
  core.issue();
}

void gather_blocks(const Call& call, std::int64_t times, const Strided& dst, const Local& src,
                   const Local& offsets) {
  Core& core = Core::enter(call);
  if (times == 0) return;
  core.begin(call, Pipe::v, Op::gather, Type::u32, times).variant = Variant::by_block;
  Port from(core, "src", src, Direction::reads);
  Port table(core, "offset", offsets, Direction::reads);
  Operand out(core, "dst", dst, Direction::writes, Plan::of_count(64, times * 64), Type::u32);
  Vector entry{};
  Vector result{};
  for (std::int64_t repeat = 0; repeat < times; ++repeat) {
    for (int i = 0; i < vector_blocks; ++i) {
      const std::int64_t at = (repeat * vector_blocks + i) * 4;
      table.load(entry, 0, at, 4, repeat);
      const std::int64_t offset = get_lane(entry.bytes, 0, 4);
      if (check_offset(core, call, entry, offset, block_bytes, offsets.address + at)) {
        from.load(result, i * block_bytes, offset, block_bytes, repeat);
      }
    }
    out.store(result, repeat);
  }
  out.port.check_overlap(from, Sharing::none);
  core.issue();
}

}  // namespace ascsim::detail
