#pragma once

// From a norm's problem to what its kernels are told.

#include <cmath>

#include "cuda/kernels/group.cuh"

namespace fusedops::cuda {

inline NormArgs arguments_of(const ops::LayerNormProblem& p) {
  const LayerNormOptions& options = p.options;
  const double inverse_width = 1 / static_cast<double>(p.width);
  // Such an offset could overflow in its sum with a weight.
  const bool needs_double = std::abs(options.weight_offset) >= ops::heavy_weight;
  return {.groups = p.loops.size(),
          .width = p.width,
          .as_floats = {static_cast<float>(inverse_width),
                        needs_double ? HUGE_VALF : static_cast<float>(options.eps)},
          .weight_offset = options.weight_offset,
          .is_rms_norm = options.is_rms_norm,
          .is_sigmoid = options.gate == Gate::sigmoid,
          .has_float32_weight = p.weight_dtype == DType::float32,
          .x = p.x,
          .z = p.has_residual() ? p.residual : p.z,
          .weight = p.weight,
          .bias = p.bias,
          .y = p.y,
          .mean = p.mean,
          .rstd = p.rstd,
          .walk = decltype(NormArgs::walk)(p.loops),
          .as_doubles = {inverse_width, options.eps},
          .sum = p.sum,
          .smooth = p.smooth,
          .scale = p.scale,
          .top = ops::top_of(p.y_dtype),
          .has_float32_smooth = p.smooth_dtype == DType::float32};
}

template <class T>
Layout layout_of(const ops::LayerNormProblem& p) {
  using Problem = ops::LayerNormProblem;
  const auto starts_well = [](const auto&... tensor) {
    return ((tensor.data == nullptr || (tensor.stride == 1 && is_packet_aligned(tensor.data))) &&
            ...);
  };
  bool packets = p.width % packet_size<T> == 0 &&
                 starts_well(p.x, p.z, p.residual, p.y, p.sum, p.weight, p.bias, p.smooth);
  for (std::size_t level = 0; level < p.loops.depth(); ++level) {
    for (const Problem::Tensor tensor :
         {Problem::of_x, Problem::of_z, Problem::of_y, Problem::of_sum}) {
      packets = packets && p.loops[level].stride[tensor] % packet_size<T> == 0;
    }
  }
  return packets ? Layout::packets : Layout::any;
}

}  // namespace fusedops::cuda
