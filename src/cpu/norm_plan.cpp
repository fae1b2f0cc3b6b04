#include "cpu/norm_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace fusedops::cpu {
namespace {

using Problem = ops::LayerNormProblem;

/// Bytes of x in a tile of several groups. The tile and the next, being prefetched, stay in L1.
constexpr std::int64_t tile_bytes = 8192;
/// The most elements of one group in a tile, which bounds the scratch memory. A wider row must be
/// computed twice to be quantised, so that takes more: an FFN's row.
constexpr std::int64_t max_slice = 16 * 1024;
constexpr std::int64_t max_quantised_slice = 32 * 1024;
/// The most prepared weights that a thread keeps from one row to the next.
constexpr std::int64_t max_resident_weights = 64 * 1024;

GateOrder gate_order(const Problem& p) {
  if (p.z.data == nullptr) return GateOrder::none;
  return p.options.norm_before_gate ? GateOrder::last : GateOrder::first;
}

/// By its bits, since the caller's mode may take a subnormal for zero.
bool has_offset(const Problem& p) {
  return std::bit_cast<std::uint32_t>(p.options.weight_offset) << 1U != 0;
}

Stores stores_for(const Problem& p, int threads) {
  const std::int64_t size = element_size(p.dtype);
  const bool in_place = p.y.data == p.x.data || p.y.data == p.z.data || p.y.data == p.residual.data;
  // Every group must start aligned and end on a whole block, or its edges would mix both kinds of
  // store in one cache line.
  bool aligned =
      p.y.stride == 1 && is_aligned(p.y.data, stream_alignment) && p.width == padded(p.width);
  for (std::size_t level = 0; level < p.loops.depth(); ++level) {
    aligned = aligned && p.loops[level].stride[Problem::of_y] * size % stream_alignment == 0;
  }
  if (in_place || !aligned || p.quantises()) return Stores::cached;
  const auto bytes = static_cast<double>(p.rows * p.groups * p.width * size);
  return choose_stores(bytes * (2 + (p.z.data != nullptr ? 1 : 0) + (p.has_residual() ? 2 : 0)),
                       threads);
}

template <class... Voids>
bool any_is_strided(ops::Strided<Voids>... tensors) {
  return ((tensors.data != nullptr && tensors.stride != 1) || ...);
}

Parameters parameters_for(const Problem& p, std::int64_t slice) {
  if (p.dtype == DType::float32 && !has_offset(p) && p.width == padded(p.width) &&
      !any_is_strided(p.weight, p.bias, p.smooth)) {
    return Parameters::as_given;
  }
  // With one row, y may be the weight itself, so no thread may read ahead of its own groups.
  const bool fit = p.width == slice && p.groups <= max_resident_weights / padded(p.width);
  return p.rows > 1 && fit ? Parameters::resident : Parameters::each_tile;
}

}  // namespace

NormPlan::NormPlan(const Problem& p, int threads)
    : variant{p.dtype,          gate_order(p), !p.options.is_rms_norm, p.bias.data != nullptr,
              p.has_residual(), p.quantises()},
      kernels(norm_kernels(variant)),
      stores(stores_for(p, threads)),
      slice(std::min(p.width, p.quantises() ? max_quantised_slice : max_slice)),
      pitch(padded(slice)),
      tile_groups(std::clamp(tile_bytes / (pitch * element_size(p.dtype)), std::int64_t{1},
                             std::min(max_tile_groups, p.loops[0].extent))),
      parameters(parameters_for(p, slice)),
      has_heavy_offset(std::abs(p.options.weight_offset) >= ops::heavy_weight) {
  if (p.quantises()) quant = quant_kernels(p.dtype, p.y_dtype);
  const std::int64_t tile = tile_groups * pitch;
  const std::int64_t span = parameters == Parameters::resident ? p.groups * pitch : tile;
  const std::int64_t prepared = parameters == Parameters::as_given ? 0 : span;
  const auto reserve = [this](bool needed, std::int64_t count) {
    return std::exchange(scratch_size, scratch_size + (needed ? count : 0));
  };
  weight = reserve(p.normalises(), prepared);
  bias = reserve(p.bias.data != nullptr, prepared);
  smooth = reserve(p.smooth.data != nullptr, prepared);
  floats = reserve(kernels.gate != nullptr || p.quantises(), tile);
  packed_parameter = reserve(any_is_strided(p.weight, p.bias, p.smooth), pitch);
  packed_x = reserve(any_is_strided(p.x, p.sum), tile);
  packed_second = reserve(any_is_strided(p.z, p.residual), tile);
  packed_y = reserve(true, tile * element_size(p.y_dtype) / std::int64_t{sizeof(float)});
}

}  // namespace fusedops::cpu
