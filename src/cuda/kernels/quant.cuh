#pragma once

// The kernels that quantise a gate or an RMSNorm, with a block for each row.
//
// A thread takes every `blockDim.x`th packet, and both kernels add in that order. The block's size
// follows from the width alone, so a row's bits do not depend on which kernel has it.

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "cuda/kernels/norm_formula.cuh"
#include "cuda/kernels/team.cuh"

namespace fusedops::cuda {

/// A gate is quantised by the norm's code for a gate that comes first, without the norm.
__device__ constexpr bool normalises(Gating gating) { return gating != Gating::first; }

/// That a thread keeps as floats: enough for a row of 32768 in 16 bits.
inline constexpr int held_packets = 4;

/// The mean of the squares, where `for_each_u(visit)` visits the thread's packets.
template <class T, class Real, class ForEach>
__device__ Statistics<Real> measure_row(const NormArgs& args, ForEach for_each_u) {
  return find_statistics<T, Norm::rms, Real>(args, [&](auto term) {
    using Sums = decltype(term({}, 0));
    double running = 0;  // A float would drop the terms of a long loop.
    for_each_u([&](const Reals<T, Real>& u) { running += term(u, packet_size<T>)[0]; });
    return Team<1>::sum(Array<Sums, 1>{Sums{static_cast<Real>(running)}});
  });
}

/// y times smooth. Elements past the slot's count are zero, unless the whole row is NaN.
template <class T, Gating gating, class Real, Layout layout, class Index>
__device__ Values<T> unquantised(const NormArgs& args, const Group<T, layout, Index>& group,
                                 Slot slot, Item<T, gating, Real>& item,
                                 Statistics<Real> statistics) {
  if constexpr (normalises(gating)) item.load_parameters(args, group, slot);
  const auto exact = normalises(gating) ? item.ungated_y(args, statistics) : item.u();
  Values<T> y;
#pragma unroll
  for (int i = 0; i < packet_size<T>; ++i) y[i] = static_cast<float>(exact[i]);
  if (args.smooth.data == nullptr) return y;
  const Values<T> smooth = widen_parameters<T>(
      group.parameters(args.smooth, args.has_float32_smooth, slot), args.has_float32_smooth);
#pragma unroll
  for (int i = 0; i < packet_size<T>; ++i) y[i] *= smooth[i];
  return y;
}

/// A row's greatest size, and then its quantised values.
template <class T>
class Quantiser {
 public:
  /// Without their signs the bits order as the sizes do, with a NaN above all.
  template <int count = packet_size<T>>
  __device__ void measure(const Values<T>& y) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const auto size = bit_cast<std::uint32_t>(fabsf(y[i]));
      peak_ = size > peak_ ? size : peak_;
    }
  }

  /// All threads of the block must come.
  template <Layout layout, class Index>
  __device__ void store_scale(const NormArgs& args, const Group<T, layout, Index>& group) {
    const float peak = greatest_of_block(fminf(bit_cast<float>(peak_), HUGE_VALF));
    const float scale = fmaf(peak, 0, peak / args.top);  // An infinity becomes a NaN.
    if (threadIdx.x == 0) group.store_statistic(args.scale, scale);
    factor_ = approximate_reciprocal(fmaxf(scale, ops::least_scale));
  }

  [[nodiscard]] __device__ Codes<T> codes(const NormArgs& args, const Values<T>& y) const {
    Codes<T> all = 0;
    if (args.top == int8_top) {
#pragma unroll
      for (int i = 0; i < packet_size<T>; ++i) {
        // Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits.
        all |= Codes<T>{bit_cast<std::uint32_t>(fmaf(y[i], factor_, 0x1.8p23F)) & 0xFFU} << 8 * i;
      }
    } else {
#pragma unroll
      for (int i = 0; i < packet_size<T>; i += 2) {
        all |= Codes<T>{round_to_float8(y[i] * factor_, y[i + 1] * factor_)} << 8 * i;
      }
    }
    return all;
  }

 private:
  static constexpr float int8_top = ops::top_of(DType::int8);

  std::uint32_t peak_ = 0;
  float factor_ = 0;
};

/// Reads the inputs again for each pass. In float it stores nothing, and returns false, if the
/// statistics leave its range. In double it goes an element at a time, to spare registers.
template <class T, Gating gating, class Real>
__device__ bool quantise_in_passes(const NormArgs& args) {
  constexpr int step = std::is_same_v<Real, float> ? packet_size<T> : 1;
  const auto group = [&] { return Group<T, Layout::any>(args, unknown(blockIdx.x)); };
  const auto for_each_item = [&](auto visit) {
#pragma unroll 1
    for (std::int64_t i = threadIdx.x; i * step < args.width; i += blockDim.x) {
      const Slot slot = step == 1 ? Slot{i, 1} : group().slot(i);
      auto item = read_item<gating, Real>(args, group(), slot);
      visit(item, slot);
    }
  };
  Statistics<Real> statistics{};
  if constexpr (normalises(gating)) {
    statistics = measure_row<T, Real>(args, [&](auto visit) {
      for_each_item([&](auto& item, Slot /*slot*/) { visit(item.u()); });
    });
    if constexpr (std::is_same_v<Real, float>) {
      if (!is_in_range(statistics)) return false;
    }
  }
  Quantiser<T> quantiser;
  for_each_item([&](auto& item, Slot slot) {
    quantiser.template measure<step>(unquantised(args, group(), slot, item, statistics));
  });
  quantiser.store_scale(args, group());
  for_each_item([&](auto& item, Slot slot) {
    const Values<T> y = unquantised(args, group(), slot, item, statistics);
    group().store_q(slot, quantiser.codes(args, step == 1 ? Values<T>{y[0]} : y));
    item.store_sum(group(), slot);
  });
  return true;
}

/// For a row of any width and layout.
template <class T, Gating gating>
__global__ void __launch_bounds__(max_team) quant_looped(const __grid_constant__ NormArgs args) {
  await_earlier_kernels();
  [[maybe_unused]] const bool is_done = quantise_in_passes<T, gating, float>(args);
  if constexpr (normalises(gating)) {
    if (!is_done) quantise_in_passes<T, gating, double>(args);
  }
}

/// Reads the inputs once, for a row of whole packets.
template <class T, Gating gating>
__global__ void __launch_bounds__(max_team)
    quant_in_registers(const __grid_constant__ NormArgs args) {
  const Group<T, Layout::packets, int> group(args, blockIdx.x);
  const auto for_each_packet = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < held_packets; ++k) {
      const int packet = static_cast<int>(threadIdx.x + k * blockDim.x);
      if (group.has(packet)) visit(k, group.slot(packet));
    }
  };
  Array<Item<T, gating, float>, held_packets> items;
  await_earlier_kernels();
  for_each_packet([&](int k, Slot slot) { items[k].load_inputs(group, slot); });
  Statistics<float> statistics{};
  if constexpr (normalises(gating)) {
    statistics = measure_row<T, float>(args, [&](auto visit) {
      for_each_packet([&](int k, Slot /*slot*/) {
        items[k].combine_inputs(args);
        visit(items[k].u());
      });
    });
    if (!is_in_range(statistics)) [[unlikely]] {
      quantise_in_passes<T, gating, double>(args);
      return;
    }
  }
  Array<Values<T>, held_packets> y;
  Quantiser<T> quantiser;
  for_each_packet([&](int k, Slot slot) {
    if constexpr (!normalises(gating)) items[k].combine_inputs(args);
    items[k].store_sum(group, slot);
    y[k] = unquantised(args, group, slot, items[k], statistics);
    quantiser.measure(y[k]);
  });
  quantiser.store_scale(args, group);
  for_each_packet([&](int k, Slot slot) { group.store_q(slot, quantiser.codes(args, y[k])); });
}

}  // namespace fusedops::cuda
