// The gates' formulas, and the choice of a kernel for each.

#include <algorithm>
#include <array>
#include <cstdint>

#include "cuda/kernels/gate.cuh"
#include "cuda/kernels/sigmoid.cuh"
#include "cuda/launch.cuh"
#include "ops/gate/gelu.h"

namespace fusedops::cuda {
namespace {

template <class T>
constexpr Precision precision_for = sizeof(T) == 2 ? Precision::half : Precision::product;

struct SiluMul {
  template <class T>
  static __device__ float apply(float x, float other, const GateConstants& /*constants*/) {
    return times_sigmoid<precision_for<T>>(x, x) * other;
  }
};

struct SigmoidMul {
  template <class T>
  static __device__ float apply(float x, float other, const GateConstants& /*constants*/) {
    return times_sigmoid<precision_for<T>>(other, x);
  }
};

/// The constants are its terms.
template <int terms>
struct GeluMul {
  template <class T>
  static __device__ float apply(float x, float other, const GateConstants& constants) {
    const float square = fminf(x * x, ops::gelu_most_square);
    float sum = constants[terms - 1];
#pragma unroll
    for (int i = terms - 2; i >= 0; --i) sum = fmaf(sum, square, constants[i]);
    return times_sigmoid<precision_for<T>>(x, x * sum) * other;
  }
};

struct ClippedSiluMul {
  template <class T>
  static __device__ float apply(float x, float other, const GateConstants& constants) {
    const float limit = constants[0];
    // Unlike fminf, these keep a NaN.
    const float gate = x > limit ? limit : x;
    const float up = fabsf(other) > limit ? copysignf(limit, other) : other;
    return times_sigmoid<precision_for<T>>(gate, constants[1] * gate) * (up + constants[2]);
  }
};

struct MulNoNan {
  template <class T>
  static __device__ float apply(float x1, float x2, const GateConstants& /*constants*/) {
    return x2 == 0 ? 0 : x1 * x2;
  }
};

using Problem = ops::GateProblem;
using Nests = std::array<core::LoopNest<1>, Problem::tensors>;

/// Dense tensors, slices, and rows or columns that are broadcast, of up to 2^31 elements.
using ShortWalk = Walk<std::uint32_t, 2, 1>;
using AnyWalk = Walk<std::uint64_t, max_rank, 1>;

template <class T>
Access access_of(const T* data, const core::LoopNest<1>& loops) {
  const auto [extent, stride] = loops[0];
  if (loops.depth() > 1 && extent % packet_size<T> != 0) return Access::scattered;
  if (stride[0] == 0) return Access::repeated;
  bool aligned = stride[0] == 1 && is_packet_aligned(data);
  for (std::size_t level = 1; level < loops.depth(); ++level) {
    aligned = aligned && loops[level].stride[0] % packet_size<T> == 0;
  }
  return aligned ? Access::packet : Access::scattered;
}

template <class Walk, class T>
Operand<T, Walk> operand(T* data, const core::LoopNest<1>& loops) {
  return {data, access_of(data, loops), Walk(loops)};
}

GateConstants constants_of(const Problem& p) {
  const auto [limit, alpha, bias] = p.options.clipped;
  GateConstants constants{limit, alpha, bias};
  if (p.op != &ops::gelu_mul) return constants;
  if (p.options.is_tanh) {
    std::ranges::copy(ops::gelu_tanh_terms, constants.values);
  } else {
    std::ranges::copy(ops::gelu_erf_terms, constants.values);
  }
  return constants;
}

template <class Op, class T, class Walk>
cudaError_t launch_with(const Problem& p, const Nests& nests, const Queue& queue) {
  const std::int64_t size = p.loops.size();
  const GateArgs<T, Walk> args{static_cast<typename Walk::Index>(size),
                               operand<Walk>(static_cast<const T*>(p.a), nests[Problem::of_a]),
                               operand<Walk>(static_cast<const T*>(p.b), nests[Problem::of_b]),
                               operand<Walk>(static_cast<T*>(p.out), nests[Problem::of_out]),
                               constants_of(p)};
  constexpr int n = packet_size<T>;
  if (args.out.access == Access::packet) {
    return launch(gate_by_packet<Op, T, Walk>, divide_up(size / n + size % n, gate_block),
                  gate_block, args, queue);
  }
  return launch(gate_by_element<Op, T, Walk>, divide_up(size, gate_block * n), gate_block, args,
                queue);
}

template <class Op>
cudaError_t launch_op(const Problem& p, const Queue& queue) {
  const Nests nests{p.loops.only(0), p.loops.only(1), p.loops.only(2)};
  const bool is_short = p.loops.size() <= INT32_MAX &&
                        std::ranges::all_of(nests, [](const auto& n) { return n.depth() <= 2; });
  return with_type(p.dtype, [&]<class T>(T /*type*/) {
    return is_short ? launch_with<Op, T, ShortWalk>(p, nests, queue)
                    : launch_with<Op, T, AnyWalk>(p, nests, queue);
  });
}

cudaError_t launch_gelu(const Problem& p, const Queue& queue) {
  return p.options.is_tanh ? launch_op<GeluMul<ops::gelu_tanh_terms.size()>>(p, queue)
                           : launch_op<GeluMul<ops::gelu_erf_terms.size()>>(p, queue);
}

}  // namespace

cudaError_t get_kernel_attributes(cudaFuncAttributes& attributes) {
  return cudaFuncGetAttributes(&attributes, gate_by_packet<SiluMul, BFloat16, ShortWalk>);
}

GateLauncher gate_launcher(const core::Operator& op) {
  if (&op == &ops::silu_mul) return launch_op<SiluMul>;
  if (&op == &ops::sigmoid_mul) return launch_op<SigmoidMul>;
  if (&op == &ops::mul_no_nan) return launch_op<MulNoNan>;
  if (&op == &ops::gelu_mul) return launch_gelu;
  if (&op == &ops::clipped_silu_mul) return launch_op<ClippedSiluMul>;
  return nullptr;
}

}  // namespace fusedops::cuda
