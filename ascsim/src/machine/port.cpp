#include "machine/port.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace ascsim::detail {

Port::Port(Core& core, const char* name, const Local& tensor, Direction direction, int alignment)
    : core_(core), access_(core.instruction.slots.at(core.instruction.used++)) {
  access_.name = name;
  access_.writes = direction == Direction::writes;
  access_.blocks.clear();
  access_.extent = {std::numeric_limits<std::int64_t>::max(), 0};
  move_to(tensor, alignment);
}

void Port::move_to(const Local& tensor, int alignment) {
  tensor_ = tensor;
  limit_ = std::min(
      {tensor.end, core_.ub.usable, core_.arch() == 2201 ? select_scratch : core_.ub.size});
  const Call& call = core_.instruction.call;
  core_.queues.check_live(call, access_.name, tensor);
  if (tensor.address % alignment != 0) {
    core_.findings.report(
        call, {Kind::misaligned, in_ub(tensor.address),
               fmt::format("{} does not start at a multiple of {} bytes", access_.name, alignment),
               "start it on such a boundary; pad rows in UB to whole 32-byte blocks"});
  }
}

void Port::check_bounds(Range range) {
  access_.extent = {std::min(access_.extent.begin, range.begin),
                    std::max(access_.extent.end, range.end)};
  if (range.end <= limit_) return;

  const Call& call = core_.instruction.call;
  const bool past_tensor = range.end > tensor_.end;
  const bool past_ub = range.end > core_.ub.size;
  if (core_.arch() == 2201 && range.end > select_scratch && !tensor_.internal) {
    core_.use_scratch(call, false);
  }
  if (!past_tensor && range.end <= core_.ub.usable) return;
  if (!past_ub && !core_.findings.is_new(Kind::out_of_bounds, call, nullptr)) return;
  const std::int64_t end = past_tensor ? tensor_.end : core_.ub.usable;
  Fault fault{Kind::out_of_bounds, in_ub(std::max(range.begin, end)),
              fmt::format("{} {} past the end of {}, which leaves it {} bytes",
                          access_.writes ? "writes" : "reads", access_.name,
                          past_tensor ? "its tensor" : "the usable UB",
                          std::max<std::int64_t>(end - tensor_.address, 0)),
              "check the count, strides and offset against the size of the buffer"};
  if (past_ub) core_.findings.stop(call, std::move(fault));
  core_.findings.report(call, std::move(fault));
}

std::int64_t Port::use(std::int64_t offset, std::int64_t bytes, std::int64_t repeat) {
  if (bytes == 0) return 0;
  const Range range{tensor_.address + offset, tensor_.address + offset + bytes};
  check_bounds(range);
  for (std::int64_t block = range.begin / block_bytes; block * block_bytes < range.end; ++block) {
    const std::int64_t base = block * block_bytes;
    const std::uint32_t mask =
        low_bits<std::uint32_t>(range.end - base) & ~low_bits<std::uint32_t>(range.begin - base);
    BlockUse* last = access_.blocks.empty() ? nullptr : &access_.blocks.back();
    if (last != nullptr && last->block == block && last->repeat == repeat) {
      last->bytes |= mask;
    } else {
      access_.blocks.push_back(
          {static_cast<std::int32_t>(block), mask, static_cast<std::int32_t>(repeat)});
    }
  }
  return range.begin;
}

std::int64_t Port::use_block(std::int64_t offset, std::uint32_t bytes, std::int64_t repeat) {
  const std::int64_t address = tensor_.address + offset;
  if (address % block_bytes != 0) {  // Already reported.
    use(offset, std::bit_width(bytes), repeat);
    return address;
  }
  check_bounds({address + std::countr_zero(bytes), address + std::bit_width(bytes)});
  access_.blocks.push_back(
      {static_cast<std::int32_t>(address / block_bytes), bytes, static_cast<std::int32_t>(repeat)});
  return address;
}

void Port::load(Vector& to, int at, std::int64_t offset, int bytes, std::int64_t repeat) {
  const std::int64_t address = use(offset, bytes, repeat);
  std::copy_n(&core_.ub.bytes[address], bytes, &to.bytes[at]);
  std::copy_n(&core_.ub.unknown[address], bytes, &to.unknown[at]);
}

void Port::store(const Vector& from, int at, std::int64_t offset, int bytes, std::int64_t repeat) {
  const std::int64_t address = use(offset, bytes, repeat);
  std::copy_n(&from.bytes[at], bytes, &core_.ub.bytes[address]);
  std::copy_n(&from.unknown[at], bytes, &core_.ub.unknown[address]);
}

void Port::load(Vector& to, std::int64_t offset, std::int64_t block_stride, const ByteMask& active,
                std::int64_t repeat) {
  for (int i = 0; i < vector_blocks; ++i) {
    const std::uint32_t bytes = active.blocks[i];
    if (bytes == 0) continue;
    const std::int64_t address = use_block(offset + i * block_stride * block_bytes, bytes, repeat);
    copy_masked(&to.bytes[i * block_bytes], &core_.ub.bytes[address], bytes);
    copy_masked(&to.unknown[i * block_bytes], &core_.ub.unknown[address], bytes);
  }
}

void Port::store(const Vector& from, std::int64_t offset, std::int64_t block_stride,
                 const ByteMask& active, std::int64_t repeat) {
  for (int i = 0; i < vector_blocks; ++i) {
    const std::uint32_t bytes = active.blocks[i];
    if (bytes == 0) continue;
    const std::int64_t address = use_block(offset + i * block_stride * block_bytes, bytes, repeat);
    copy_masked(&core_.ub.bytes[address], &from.bytes[i * block_bytes], bytes);
    copy_masked(&core_.ub.unknown[address], &from.unknown[i * block_bytes], bytes);
  }
}

void Port::write(std::int64_t offset, const void* from, std::int64_t bytes) {
  const std::int64_t address = use(offset, bytes);
  std::memcpy(&core_.ub.bytes[address], from, bytes);
  std::memset(&core_.ub.unknown[address], 0, bytes);
}

void Port::read_in(std::int64_t offset, const std::uint8_t* from, std::int64_t bytes) {
  const std::int64_t source = address_of(from);
  if (const std::int64_t inside = core_.bytes_inside(from, bytes); inside < bytes) {
    write_unknown(offset + inside, bytes - inside);
    core_.unwritten_read = core_.instruction.call;
    bytes = inside;
  }
  write(offset, from, bytes);
  for (const Range run : core_.unwritten({source, source + bytes})) {
    std::memset(&core_.ub.unknown[tensor_.address + offset + run.begin - source], 0xFF,
                run.end - run.begin);
    core_.unwritten_read = core_.instruction.call;
  }
}

void Port::read(std::int64_t offset, std::uint8_t* to, std::uint8_t* unknown, std::int64_t bytes) {
  const std::int64_t address = use(offset, bytes);
  std::copy_n(&core_.ub.bytes[address], bytes, to);
  std::copy_n(&core_.ub.unknown[address], bytes, unknown);
}

void Port::write(std::int64_t offset, const std::uint8_t* from, const std::uint8_t* unknown,
                 std::int64_t bytes) {
  const std::int64_t address = use(offset, bytes);
  std::copy_n(from, bytes, &core_.ub.bytes[address]);
  std::copy_n(unknown, bytes, &core_.ub.unknown[address]);
}

void Port::write_unknown(std::int64_t offset, std::int64_t bytes) {
  const std::int64_t address = use(offset, bytes);
  std::memset(&core_.ub.bytes[address], 0xFF, bytes);
  std::memset(&core_.ub.unknown[address], 0xFF, bytes);
}

void Port::read_out(std::int64_t offset, void* to, std::int64_t bytes, const char* destination) {
  const std::int64_t address = use(offset, bytes);
  std::memcpy(to, &core_.ub.bytes[address], bytes);
  const std::uint8_t* const unknown = &core_.ub.unknown[address];
  if (!any_set(unknown, bytes)) return;
  const auto* first = std::find_if(unknown, unknown + bytes, [](auto bits) { return bits != 0; });
  Fault fault{Kind::never_written, in_ub(address + (first - unknown)),
              fmt::format("data that was never written, or was computed from such data, reaches {}",
                          destination),
              "write those elements first, or keep them out with an exact count or a mask"};
  if (core_.unwritten_read) {
    fault.other = &*core_.unwritten_read;
    fault.problem += "; the other call read global memory that was never written";
  }
  core_.findings.report(core_.instruction.call, std::move(fault));
}

void Port::check_overlap(const Port& source, Sharing sharing, bool may_accumulate) const {
  if (!core_.findings.enabled()) return;
  const auto address = find_overlap(access_, source.access_, sharing, may_accumulate);
  if (!address) return;
  // A source of one block has been read whole before anything can be written.
  const Severity severity = source.access_.blocks.size() == 1 && sharing != Sharing::none
                                ? Severity::warning
                                : Severity::error;
  core_.findings.report(
      core_.instruction.call,
      {Kind::overlap, in_ub(*address),
       fmt::format("{} overlaps {} in a way that the chip leaves undefined", access_.name,
                   source.access_.name),
       sharing == Sharing::exact
           ? "use separate memory, or work exactly in place, where no repeat reads an earlier "
             "one's result"
           : "use separate memory",
       nullptr, severity});
}

}  // namespace ascsim::detail
