// Chooses and launches a kernel that quantises.

#include <algorithm>

#include "cuda/kernels/quant.cuh"
#include "cuda/launch.cuh"
#include "cuda/norm_args.cuh"

namespace fusedops::cuda {
namespace {

template <class T, Gating gating>
cudaError_t launch_with(const ops::LayerNormProblem& p, const Queue& queue) {
  const std::int64_t warps = divide_up(p.width, warp_size * held_packets * packet_size<T>);
  const auto threads = static_cast<unsigned>(std::min<std::int64_t>(warps * warp_size, max_team));
  const bool is_held = warps * warp_size <= max_team && layout_of<T>(p) == Layout::packets;
  return launch(is_held ? quant_in_registers<T, gating> : quant_looped<T, gating>, p.rows, threads,
                arguments_of(p), queue);
}

}  // namespace

cudaError_t launch_quant(const ops::LayerNormProblem& problem, const Queue& queue) {
  return with_type(problem.dtype, [&]<class T>(T /*type*/) {
    if (!problem.normalises()) return launch_with<T, Gating::first>(problem, queue);
    return problem.has_residual() ? launch_with<T, Gating::residual>(problem, queue)
                                  : launch_with<T, Gating::none>(problem, queue);
  });
}

}  // namespace fusedops::cuda
