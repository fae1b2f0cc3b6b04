// GatherMask.

#include <algorithm>

#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

// The bits of each eight elements, for patterns 1 to 7.
Vector fixed_pattern(const Call& call, int pattern) {
  check_range(call, "src1Pattern", pattern, 1, 7);
  return filled(std::array{0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF}[pattern & 7], 1);
}

}  // namespace

std::int64_t compress(const Call& call, const Compression& compression, const Local& dst,
                      const Strided& src) {
  Core& core = Core::enter(call);
  const int width = size_of(compression.type);
  const int lanes = vector_bytes / width;
  const std::int64_t count = compression.count.value_or(lanes);
  const std::int64_t pieces = round_up(count, lanes) / lanes;
  if (core.arch() == 2201) {  // It passes its count through the mask register.
    core.registers.counter_mode.reset();
    core.registers.mask.spoil(call);
  }
  if (compression.times * pieces == 0) return core.registers.kept = 0;
  Vector bits = compression.bits ? Vector{} : fixed_pattern(call, compression.pattern);
  core.begin(call, Pipe::v, Op::compress, compression.type, compression.times * pieces);
  Port from(core, "src0", src.tensor, Direction::reads);
  std::optional<Port> pattern;
  if (compression.bits) {
    pattern.emplace(core, "src1Pattern", compression.bits->tensor, Direction::reads);
  }
  Port out(core, "dst", dst, Direction::writes);

  Vector element{};
  std::int64_t kept = 0;
  for (std::int64_t step = 0; step < compression.times * pieces; ++step) {
    const std::int64_t repeat = step / pieces;
    const std::int64_t first = step % pieces * lanes;
    const int active = static_cast<int>(std::min<std::int64_t>(count - first, lanes));
    if (pattern && compression.bits) {
      pattern->load(bits, 0, repeat * compression.bits->repeat_stride * block_bytes + first / 8,
                    (active + 7) / 8, step);
    }
    for (int i = 0; i < active; ++i) {
      if ((bits.unknown[i / 8] >> (i % 8) & 1) != 0) {
        core.findings.report(call, {Kind::never_written,
                                    {},
                                    "takes its pattern from data that was never written",
                                    "write a bit for every element of src0"});
      }
      if ((bits.bytes[i / 8] >> (i % 8) & 1) == 0) continue;
      const std::int64_t byte = (first + i) * width;
      const std::int64_t block = repeat * src.repeat_stride + byte / block_bytes * src.block_stride;
      from.load(element, 0, block * block_bytes + byte % block_bytes, width, step);
      out.store(element, 0, kept++ * width, width, step);
    }
  }
  out.check_overlap(from, Sharing::narrowing);
  core.issue();
  return core.registers.kept = kept;
}

std::int64_t last_kept(const Call& call) { return Core::enter(call).registers.kept; }

}  // namespace ascsim::detail
