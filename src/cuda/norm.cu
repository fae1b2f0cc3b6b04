// Chooses and launches a norm kernel.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/float_mode.h"
#include "cuda/kernels/norm.cuh"
#include "cuda/launch.cuh"

namespace fusedops::cuda {
namespace {

using Problem = ops::LayerNormProblem;

NormArgs arguments_of(const Problem& p) {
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
          .z = p.z,
          .weight = p.weight,
          .bias = p.bias,
          .y = p.y,
          .mean = p.mean,
          .rstd = p.rstd,
          .walk = decltype(NormArgs::walk)(p.loops),
          .as_doubles = {inverse_width, options.eps}};
}

template <class T>
Layout layout_of(const Problem& p) {
  const auto starts_well = [](const auto&... tensor) {
    return ((tensor.data == nullptr || (tensor.stride == 1 && is_packet_aligned(tensor.data))) &&
            ...);
  };
  bool packets = p.width % packet_size<T> == 0 && starts_well(p.x, p.z, p.y, p.weight, p.bias);
  for (std::size_t level = 0; level < p.loops.depth(); ++level) {
    for (const Problem::Tensor tensor : {Problem::of_x, Problem::of_z, Problem::of_y}) {
      packets = packets && p.loops[level].stride[tensor] % packet_size<T> == 0;
    }
  }
  return packets ? Layout::packets : Layout::any;
}

template <class T, Gating gating, Norm norm, Layout layout, int held>
cudaError_t launch_in_registers(const NormArgs& args, int packets, const Queue& queue) {
  constexpr int shared_block = 128;  // The threads of a block of several teams.
  const int team = Team<held>::size_for(packets);
  const int teams = team <= warp_size ? shared_block / team : 1;
  return launch(norm_in_registers<T, gating, norm, layout, held>, divide_up(args.groups, teams),
                dim3(team, teams), args, queue);
}

template <class T, Gating gating, Norm norm>
cudaError_t launch_in_packets(const NormArgs& args, int packets, const Queue& queue) {
  // If the GPU can hold a thread for every packet, that has the shortest wait.
  const bool is_small = packets <= max_team &&
                        args.groups * packets <= std::int64_t{max_team} * queue.multiprocessors;
  return is_small ? launch_in_registers<T, gating, norm, Layout::packets, 1>(args, packets, queue)
                  : launch_in_registers<T, gating, norm, Layout::packets, 2>(args, packets, queue);
}

template <class T, Gating gating>
cudaError_t launch_with(const Problem& p, const Queue& queue) {
  const NormArgs args = arguments_of(p);
  // The two forms add in different orders, so only the width may choose between them.
  if (p.width > 2 * max_team * packet_size<T>) {
    return launch(norm_looped<T, gating>, args.groups, max_team, args, queue);
  }
  const auto packets = static_cast<int>(divide_up(p.width, packet_size<T>));
  if (layout_of<T>(p) == Layout::any) {
    return launch_in_registers<T, gating, Norm::either, Layout::any, 2>(args, packets, queue);
  }
  return args.is_rms_norm ? launch_in_packets<T, gating, Norm::rms>(args, packets, queue)
                          : launch_in_packets<T, gating, Norm::layer>(args, packets, queue);
}

}  // namespace

cudaError_t launch_norm(const Problem& problem, const Queue& queue) {
  const core::DefaultFloatMode mode;
  return with_type(problem.dtype, [&]<class T>(T /*type*/) {
    if (problem.z.data == nullptr) return launch_with<T, Gating::none>(problem, queue);
    return problem.options.norm_before_gate ? launch_with<T, Gating::last>(problem, queue)
                                            : launch_with<T, Gating::first>(problem, queue);
  });
}

}  // namespace fusedops::cuda
