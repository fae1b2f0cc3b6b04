// Chooses and launches a norm kernel.

#include <cstdint>

#include "cuda/kernels/norm.cuh"
#include "cuda/launch.cuh"
#include "cuda/norm_args.cuh"

namespace fusedops::cuda {
namespace {

using Problem = ops::LayerNormProblem;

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
  // If the GPU can hold a thread for every packet, that has the shortest wait. Otherwise it gets
  // two: on an H200, four gain 9% on a wide RMSNorm and lose on the gated norms. The loads in
  // flight are the likely limit, as neither cache hints nor larger blocks change the time.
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
  if constexpr (gating != Gating::residual) {
    if (!args.is_rms_norm) return launch_in_packets<T, gating, Norm::layer>(args, packets, queue);
  }
  return launch_in_packets<T, gating, Norm::rms>(args, packets, queue);
}

}  // namespace

cudaError_t launch_norm(const Problem& problem, const Queue& queue) {
  return with_type(problem.dtype, [&]<class T>(T /*type*/) {
    if (problem.has_residual()) return launch_with<T, Gating::residual>(problem, queue);
    if (problem.z.data == nullptr) return launch_with<T, Gating::none>(problem, queue);
    return problem.options.norm_before_gate ? launch_with<T, Gating::last>(problem, queue)
                                            : launch_with<T, Gating::first>(problem, queue);
  });
}

}  // namespace fusedops::cuda
