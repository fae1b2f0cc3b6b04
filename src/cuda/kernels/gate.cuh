#pragma once

// The elementwise engine. Threads take consecutive steps of the output's loops, and each tensor
// finds its own offset from the step. So a dense tensor moves in whole packets, however short the
// rows of a tensor that is broadcast against it.

#include <cstdint>

#include "cuda/kernels/packet.cuh"
#include "cuda/kernels/walk.cuh"

namespace fusedops::cuda {

/// How the elements of one packet's steps lie in a tensor.
enum class Access : std::uint8_t {
  packet,     ///< Side by side, from an aligned address.
  repeated,   ///< They are one element.
  scattered,  ///< In any other way.
};

template <class T, class Walk>
struct Operand {
  using Index = typename Walk::Index;

  T* data;
  Access access;
  Walk walk;

  __device__ T& operator[](Index step) const { return data[walk(step)[0]]; }

  [[nodiscard]] __device__ Packet load(Index step) const {
    if (access == Access::packet) return load_packet(&(*this)[step]);
    if (access == Access::repeated) return repeat((*this)[step]);
    return gather<T>([&](int i) { return (*this)[step + i]; });
  }
};

/// Their use is the formula's own.
using GateConstants = Floats<7>;

template <class T, class Walk>
struct GateArgs {
  typename Walk::Index size;
  Operand<const T, Walk> a, b;
  Operand<T, Walk> out;
  GateConstants constants;
};

inline constexpr int gate_block = 256;

template <class Op, class T>
__device__ Packet apply(const Packet& a, const Packet& b, const GateConstants& constants) {
  Values<T> values = widen<T>(a);
  const Values<T> others = widen<T>(b);
#pragma unroll
  for (int i = 0; i < packet_size<T>; ++i) {
    values[i] = Op::template apply<T>(values[i], others[i], constants);
  }
  return narrow<T>(values);
}

/// For an output with `Access::packet`. Each thread writes one packet, or one of the elements that
/// are left after the last.
template <class Op, class T, class Walk>
__global__ void __launch_bounds__(gate_block, sizeof(typename Walk::Index) == 4
                                                  ? resident_threads / gate_block
                                                  : 4)
    gate_by_packet(const __grid_constant__ GateArgs<T, Walk> args) {
  using Index = typename Walk::Index;
  const Index thread = Index{blockIdx.x} * gate_block + threadIdx.x;
  const Index packets = args.size / packet_size<T>;
  await_earlier_kernels();
  if (thread < packets) {
    const Index step = thread * packet_size<T>;
    const Packet a = args.a.load(step);
    store_packet(&args.out[step], apply<Op, T>(a, args.b.load(step), args.constants));
  } else if (const Index step = packets * packet_size<T> + (thread - packets); step < args.size) {
    args.out[step] =
        element_of<T>(apply<Op, T>(repeat(args.a[step]), repeat(args.b[step]), args.constants), 0);
  }
}

/// For any output. A thread's elements are a block apart, so that a warp's accesses coalesce.
template <class Op, class T, class Walk>
__global__ void __launch_bounds__(gate_block)
    gate_by_element(const __grid_constant__ GateArgs<T, Walk> args) {
  using Index = typename Walk::Index;
  const Index first = Index{blockIdx.x} * gate_block * packet_size<T> + threadIdx.x;
  const auto step = [first](int i) { return first + i * gate_block; };
  const auto load = [&](const Operand<const T, Walk>& input) {
    return gather<T>([&](int i) { return step(i) < args.size ? input[step(i)] : T{}; });
  };
  await_earlier_kernels();
  const Packet a = load(args.a);
  const Packet result = apply<Op, T>(a, load(args.b), args.constants);
#pragma unroll
  for (int i = 0; i < packet_size<T>; ++i) {
    if (step(i) < args.size) args.out[step(i)] = element_of<T>(result, i);
  }
}

}  // namespace fusedops::cuda
