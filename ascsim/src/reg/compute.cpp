// Operations from registers to a register.

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "numerics/reduction.h"
#include "reg/mask.h"
#include "reg/pairs.h"
#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

Edge edge_of(const Register* source, const ByteMask& used, int width) {
  return {source == nullptr ? 0 : source->producer, used, width};
}

// The edges are taken before this, since `dst` may be one of the sources.
Step& commit(const Call& call, Op op, Type type, Register& dst, const Vector& result,
             std::initializer_list<Edge> edges) {
  Step& step = Core::enter_reg(call).vector_function.add_step(call, op, type, &dst);
  for (const Edge& edge : edges) step.reads(edge);
  dst.value = result;
  return step;
}

// Inactive lanes are zero, or with `merging` as they were.
Vector under_mask(const Vector& result, const Activity& mask, const Register& dst, bool merging) {
  if (mask.active == ByteMask::all() && mask.unsure.empty()) return result;
  Vector masked = merging ? dst.value : Vector{};
  copy_masked(masked, result, mask.active);
  mask.taint(masked);
  return masked;
}

// The lanes of a source, adjacent. A narrow one has a lane in part `part` of each `wide` bytes.
Vector lanes_of(const RegSource& source, int width, int wide, int part) {
  if (source.reg == nullptr) return filled(source.scalar, width);
  if (width == wide) return source.reg->value;
  Vector lanes{};
  for (int i = 0; i < vector_bytes / wide; ++i) {
    copy_lane(lanes, i, source.reg->value, i * (wide / width) + part, width);
  }
  return lanes;
}

Type type_of_width(int width) {
  return std::array{Type::u8, Type::u16, Type::u32, Type::u64}[std::countr_zero<unsigned>(width)];
}

// The result's bytes come from those of `src` by `route`, which `control` decided.
void commit_routed(const Call& call, Op op, int width, Register& dst, const Register& src,
                   const Vector& result, const Route& route, const Edge& control) {
  VectorFunction& function = Core::enter_reg(call).vector_function;
  Edge source = edge_of(&src, ByteMask::all(), 1);
  Step& step = function.add_step(call, op, type_of_width(width), &dst);
  source.route = &function.keep(route);
  step.reads(source).reads(control);
  dst.value = result;
}

}  // namespace

void make_mask(const Call& call, Register& dst, int width, std::int64_t lanes, int step) {
  Vector bits{};
  const std::int64_t end = std::min<std::int64_t>(lanes * width, vector_bytes);
  for (std::int64_t at = 0; at < end; at += std::int64_t{step} * width) bits.bytes[at] = 1;
  commit(call, Op::compare, type_of_width(width), dst, bits, {});
}

void compute(const Call& call, const Arithmetic& arithmetic, RegTarget target, RegSource a,
             RegSource b, RegMask mask, int part) {
  if (target.is_pair || a.is_pair) return compute_pairs(call, arithmetic, target, a, b, mask);
  Register& dst = *target.reg;
  // Elements of four bits move in twos, and so do those that they are cast to or from.
  const int together =
      std::min(bits_in(arithmetic.to), bits_in(arithmetic.from)) == 4 && arithmetic.op == Op::cast
          ? 2
          : 1;
  const int to = (together * bits_in(arithmetic.to) + 7) / 8;
  const int from = (together * bits_in(arithmetic.from) + 7) / 8;
  const int wide = std::max(to, from);
  // The mask is read at the width of the source.
  const Activity activity(mask.reg, wide, from < wide ? part * from : 0);

  Vector result = dst.value;
  Core& core = Core::enter_reg(call);
  evaluate(core.controlled(call, arithmetic), numerics_of(core), result,
           lanes_of(a, from, wide, part), lanes_of(b, from, wide, part));
  if (to < wide) {
    const Vector narrow = std::exchange(result, {});
    for (int i = 0; i < vector_bytes / wide; ++i) {
      copy_lane(result, i * (wide / to) + part, narrow, i, to);
    }
  }

  ByteMask used = activity.active;
  if (from < wide) {
    const auto element = low_bits<std::uint32_t>(wide);
    for (std::uint32_t& word : used.blocks) {
      word &= ~0U / element * (low_bits<std::uint32_t>(from) << part * from);
    }
  }
  ByteMask kept = mask.merging ? ~activity.active : ByteMask{};
  if (reads_destination(arithmetic.op)) kept = activity.active;
  commit(call, arithmetic.op, arithmetic.from, dst, under_mask(result, activity, dst, mask.merging),
         {edge_of(a.reg, used, wide), edge_of(b.reg, used, wide), activity.edge,
          edge_of(kept.empty() ? nullptr : &dst, kept, wide)})
      .variant = variant_of(arithmetic);
}

void compare(const Call& call, Relation relation, Type type, Register& dst, RegSource a,
             RegSource b, const Register& mask) {
  if (a.is_pair) return compare_pairs(call, relation, type, dst, a, b, mask);
  const int width = size_of(type);
  const Activity activity(&mask, width);
  Vector outcome{};
  evaluate(relation, type, call.arch, outcome, lanes_of(a, width, width, 0),
           lanes_of(b, width, width, 0));
  Vector bits{};
  for (int i = 0; i < vector_bytes / width; ++i) copy_lane(bits, i * width, outcome, i, 1);
  commit(call, Op::compare, type, dst, under_mask(bits, activity, dst, false),
         {edge_of(a.reg, activity.active, width), edge_of(b.reg, activity.active, width),
          activity.edge});
}

void select(const Call& call, int width, Register& dst, const Register& a, const Register& b,
            const Register& mask) {
  const Activity activity(&mask, width);
  commit(call, Op::select, type_of_width(width), dst, under_mask(a.value, activity, b, true),
         {edge_of(&a, activity.active, 1), edge_of(&b, ~activity.active, 1), activity.edge});
}

void reduce(const Call& call, const Reduce& reduce, Group group, RegTarget target, RegSource source,
            const Register& mask) {
  if (source.is_pair) return reduce_pair(call, reduce, target, source, mask);
  const Register& src = *source.reg;
  const int width = size_of(reduce.type);
  const Activity activity(&mask, width);
  Vector value = src.value;
  activity.taint(value);
  ByteMask counted = activity.active;
  counted |= activity.unsure;
  Partials storage;
  const std::span<Partial> parts = to_partials(reduce.type, value, counted, 0, storage);
  const int size = lanes_in(group, reduce.type);
  Vector results{};
  for (int i = 0; i < std::ssize(parts) / size; ++i) {
    put_result(reduce, reduce_tree(reduce, parts.subspan(i * size, size)), results, i);
  }
  commit(call, Op::reduce, reduce.type, *target.reg, results,
         {edge_of(&src, activity.active, 0), edge_of(&mask, ByteMask::all(), 0)})
      .variant = variant_of(reduce, group);
}

void rearrange(const Call& call, Layout layout, Register& dst, const Register& a, const Register& b,
               RegMask mask) {
  const Route& route = route_of(layout);
  const Activity activity(mask.reg, layout.width);
  Vector result{};
  for (int i = 0; i < vector_bytes; ++i) {
    const int byte = route.bytes[i];
    if (byte >= 0) {
      copy_lane(result, i, (byte < vector_bytes ? a : b).value, byte % vector_bytes, 1);
    }
  }
  commit(call, Op::rearrange, type_of_width(layout.width), dst,
         under_mask(result, activity, dst, mask.merging),
         {{a.producer, activity.active, 1, &route, 0},
          {b.producer, activity.active, 1, &route, vector_bytes},
          activity.edge,
          edge_of(mask.merging ? &dst : nullptr, ~activity.active, 1)});
}

void gather(const Call& call, int width, Register& dst, const Register& src,
            const Register& indices) {
  const int lanes = vector_bytes / width;
  Vector result{};
  Route route{};
  for (int i = 0; i < lanes; ++i) {
    const auto lane = static_cast<int>(get_lane(indices.value.bytes, i, width) % lanes);
    copy_lane(result, i, src.value, lane, width);
    if (is_unknown(indices.value, i, width)) set_lane(result.unknown, i, width, all_bits);
    for (int k = 0; k < width; ++k) route.bytes[i * width + k] = lane * width + k;
  }
  commit_routed(call, Op::gather, width, dst, src, result, route,
                edge_of(&indices, ByteMask::all(), width));
}

void interleave(const Call& call, bool zips, int width, Register& dst0, Register& dst1,
                const Register& src0, const Register& src1) {
  Register first = dst0;
  rearrange(call, {zips ? Pattern::interleave_low : Pattern::evens, width}, first, src0, src1);
  rearrange(call, {zips ? Pattern::interleave_high : Pattern::odds, width}, dst1, src0, src1);
  dst0 = first;
}

void squeeze(const Call& call, int width, Register& dst, const Register& src, const Register& mask,
             bool counts) {
  const Activity activity(&mask, width);
  Vector result{};
  Route route = no_route();
  int kept = 0;
  for (int byte = 0; byte < vector_bytes; ++byte) {
    if (!activity.active.has(byte)) continue;
    route.bytes[kept] = byte;
    copy_lane(result, kept++, src.value, byte, 1);
  }
  if (!activity.unsure.empty()) result.unknown.fill(0xFF);
  if (counts) squeezed(call).counted += kept;
  commit_routed(call, Op::rearrange, width, dst, src, result, route,
                edge_of(&mask, ByteMask::all(), 0));
}

void unsqueeze(const Call& call, int width, Register& dst, const Register& mask) {
  const Activity activity(&mask, width);
  Vector result{};
  int before = 0;
  for (int i = 0; i < vector_bytes / width; ++i) {
    set_lane(result, i, width, before, !activity.unsure.empty());
    if (activity.active.has(i * width)) ++before;
  }
  commit(call, Op::rearrange, type_of_width(width), dst, result,
         {edge_of(&mask, ByteMask::all(), 0)});
}

Squeezed& squeezed(const Call& call) { return Core::enter_reg(call).registers.squeezed; }

void move_mask(const Call& call, Register& dst, int width) {
  Core& core = Core::enter_reg(call);
  const MaskWords& words = core.registers.mask.get(core.findings, call);
  Vector bits{};
  for (int i = 0; i < vector_bytes / width; ++i) {
    bits.bytes[i * width] = words[i / 64] >> i % 64 & 1;
  }
  commit(call, Op::compare, type_of_width(width), dst, bits, {});
}

}  // namespace ascsim::detail
