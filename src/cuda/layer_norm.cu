// Chooses and launches a norm kernel.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "cuda/kernels/layer_norm.cuh"
#include "cuda/launch.cuh"

namespace fusedops::cuda {
namespace {

using Problem = core::LayerNormProblem;

NormCall call_of(const Problem& p) {
  const LayerNormOptions& options = p.options;
  const int exponent = options.eps > 0x1p64 ? std::ilogb(options.eps) / 2 : 0;
  return {.groups = p.loops.size(),
          .width = p.width,
          .inverse_width = static_cast<float>(1 / static_cast<double>(p.width)),
          .scale = std::ldexp(1.0F, -exponent),
          .scaled_eps = static_cast<float>(std::ldexp(options.eps, -2 * exponent)),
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
          .rstd = p.rstd};
}

template <Form form>
NormArgs<form> arguments_of(const Problem& p) {
  return {call_of(p), decltype(NormArgs<form>::walk)(p.loops)};
}

template <class T>
Form form_of(const Problem& p) {
  const auto starts_well = [](const auto&... tensor) {
    return ((tensor.data == nullptr || (tensor.stride == 1 && is_packet_aligned(tensor.data))) &&
            ...);
  };
  bool is_common = p.width % packet_size<T> == 0 && starts_well(p.x, p.z, p.y, p.weight, p.bias) &&
                   p.loops.depth() <= 2 && p.loops.size() <= INT32_MAX / 2 &&
                   p.weight_dtype == p.dtype &&
                   (p.z.data == nullptr || p.options.gate == Gate::silu);
  for (std::size_t level = 0; level < p.loops.depth(); ++level) {
    for (const Problem::Tensor tensor : {Problem::of_x, Problem::of_z, Problem::of_y}) {
      is_common = is_common && p.loops[level].stride[tensor] % packet_size<T> == 0;
    }
  }
  if (!is_common || (p.options.is_rms_norm && p.bias.data != nullptr)) return Form::any;
  return p.options.is_rms_norm ? Form::rms : Form::layer;
}

template <class T, Gating gating, Form form, int held, int registers>
cudaError_t launch_in_registers(const Problem& p, const Queue& queue) {
  constexpr int shared_block = 128;  // The threads of a block of several teams.
  const int team = Team<held>::size_for(static_cast<int>(divide_up(p.width, packet_size<T>)));
  const int teams = team <= warp_size ? shared_block / team : 1;
  return launch(norm_in_registers<T, gating, form, held, registers>,
                divide_up(p.loops.size(), teams), dim3(team, teams), arguments_of<form>(p), queue);
}

struct Budget {
  int held;
  int registers;
};

/// For large batches, measured in bfloat16 at the shapes of a model. Fewer registers let more
/// threads wait for memory at once.
constexpr Budget budget_of(Gating gating, Form form) {
  if (form == Form::layer) return {2, 56};
  if (gating == Gating::none) return {2, 32};
  if (gating == Gating::first) return {2, 48};
  return {2, 40};
}

template <class T, Gating gating, Form form>
cudaError_t launch_common(const Problem& p, const Queue& queue) {
  constexpr Budget large = budget_of(gating, form);
  const std::int64_t packets = p.width / packet_size<T>;
  // If the GPU can hold a thread for every packet, that has the shortest wait.
  if (packets <= max_team &&
      p.loops.size() * packets <= std::int64_t{max_team} * queue.multiprocessors) {
    return launch_in_registers<T, gating, form, 1, 64>(p, queue);
  }
  if (packets > large.held * max_team) {
    return launch_in_registers<T, gating, Form::any, 2, 64>(p, queue);
  }
  return launch_in_registers<T, gating, form, large.held, large.registers>(p, queue);
}

template <class T, Gating gating>
cudaError_t launch_with(const Problem& p, const Queue& queue) {
  // These two add in different orders, so only the width may choose between them.
  if (p.width > 2 * max_team * packet_size<T>) {
    return launch(norm_looped<T, gating>, p.loops.size(), max_team, arguments_of<Form::any>(p),
                  queue);
  }
  const Form form = form_of<T>(p);
  if (form == Form::any) return launch_in_registers<T, gating, Form::any, 2, 64>(p, queue);
  return form == Form::rms ? launch_common<T, gating, Form::rms>(p, queue)
                           : launch_common<T, gating, Form::layer>(p, queue);
}

}  // namespace

cudaError_t launch_layer_norm(const Problem& problem, const Queue& queue) {
  return with_type(problem.dtype, [&]<class T>(T /*type*/) {
    if (problem.z.data == nullptr) return launch_with<T, Gating::none>(problem, queue);
    return problem.options.norm_before_gate ? launch_with<T, Gating::last>(problem, queue)
                                            : launch_with<T, Gating::first>(problem, queue);
  });
}

}  // namespace fusedops::cuda
