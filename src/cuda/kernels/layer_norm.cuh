#pragma once

// Gated LayerNorm and RMSNorm. Products are fused only where `fmaf` says so, which makes every
// kernel here round alike.

#include <cmath>
#include <cstdint>

#include "cuda/kernels/group.cuh"
#include "cuda/kernels/sigmoid.cuh"
#include "cuda/kernels/team.cuh"

namespace fusedops::cuda {

/// Whether there is a gate, and whether it comes before or after the norm.
enum class Gating : std::uint8_t { none, first, last };

/// The kernels for common layouts are compiled for one norm, and the others ask at run time.
enum class Norm : std::uint8_t { rms, layer, either };

template <Norm norm>
__device__ bool is_rms(const NormArgs& args) {
  return norm == Norm::either ? args.is_rms_norm : norm == Norm::rms;
}

struct Statistics {
  float mean, rstd;
};

/// `sum(term)` adds up `term(u, count)` over the group's packets.
template <class T, Norm norm, class Sum>
__device__ Statistics find_statistics(const NormArgs& args, Sum sum) {
  // Elements past a packet's count are zero, so these two sums need not skip them.
  const bool rms = is_rms<norm>(args);
  const float average = args.inverse_width * sum([rms](const Values<T>& u, int /*count*/) {
                          Floats<1> total{};
#pragma unroll
                          for (int i = 0; i < packet_size<T>; ++i) {
                            total[0] = fmaf(u[i], rms ? u[i] : 1, total[0]);
                          }
                          return total;
                        })[0];

  float mean = rms ? 0 : average;
  float variance = average;
  if (!rms) {
    // The sum of the deviations is what rounding took from the mean. With it the mean of equal
    // values is exact.
    const Floats<2> sums = sum([average](const Values<T>& u, int count) {
      Floats<2> totals{};
#pragma unroll
      for (int i = 0; i < packet_size<T>; ++i) {
        const float deviation = i < count ? u[i] - average : 0;
        totals = {totals[0] + deviation, fmaf(deviation, deviation, totals[1])};
      }
      return totals;
    });
    variance = sums[1] * args.inverse_width;
    if (std::isfinite(average)) {
      const float correction = sums[0] * args.inverse_width;
      mean += correction;
      variance = fmaxf(fmaf(-correction, correction, variance), 0);
    }
  }
  return {mean, args.scale * rsqrtf(fmaf(variance * args.scale, args.scale, args.scaled_eps))};
}

/// The formula, for one packet.
template <class T, Gating gating>
class Item {
 public:
  template <Layout layout>
  __device__ void load_inputs(const Group<T, layout>& group, Slot slot) {
    x_ = group.x(slot);
    if constexpr (gating != Gating::none) z_ = group.z(slot);
  }

  template <Layout layout>
  __device__ void load_parameters(const NormArgs& args, const Group<T, layout>& group, Slot slot) {
    weight_ = group.parameters(args.weight, slot);
    if (args.bias.data != nullptr) bias_ = group.parameters(args.bias, slot);
  }

  /// Comes between the loads and `u`.
  __device__ void apply_first_gate(const NormArgs& args) {
    if constexpr (gating == Gating::first) gated_ = gated(args, widen<T>(x_));
  }

  [[nodiscard]] __device__ Values<T> u() const {
    return gating == Gating::first ? gated_ : widen<T>(x_);
  }

  [[nodiscard]] __device__ Packet y(const NormArgs& args, Statistics statistics) const {
    Values<T> y = u();
    const Values<T> weight = widen_parameters(args, weight_);
#pragma unroll
    for (int i = 0; i < packet_size<T>; ++i) {
      y[i] = (y[i] - statistics.mean) * statistics.rstd * (weight[i] + args.weight_offset);
    }
    if (args.bias.data != nullptr) {
      const Values<T> bias = widen_parameters(args, bias_);
#pragma unroll
      for (int i = 0; i < packet_size<T>; ++i) y[i] += bias[i];
    }
    return narrow<T>(gating == Gating::last ? gated(args, y) : y);
  }

 private:
  static __device__ Values<T> widen_parameters(const NormArgs& args, const Parameters& stored) {
    if constexpr (sizeof(T) == 2) {
      if (args.has_float32_weight) return bit_cast<Values<T>>(stored);
    }
    return widen<T>(stored[0]);
  }

  [[nodiscard]] __device__ Values<T> gated(const NormArgs& args, Values<T> values) const {
    // A gate that comes first feeds the float32 statistics.
    constexpr Precision precision =
        sizeof(T) == 2 && gating == Gating::last ? Precision::half : Precision::single;
    const Values<T> z = widen<T>(z_);
#pragma unroll
    for (int i = 0; i < packet_size<T>; ++i) {
      values[i] *= times_sigmoid<precision>(args.is_sigmoid ? 1 : z[i], z[i]);
    }
    return values;
  }

  Packet x_{}, z_{};
  Values<T> gated_{};
  Parameters weight_{}, bias_{};
};

template <class T, Layout layout>
__device__ void store_statistics(const NormArgs& args, const Group<T, layout>& group,
                                 Statistics statistics) {
  if (threadIdx.x != 0 || !group.has(0)) return;
  group.store_statistic(args.mean, statistics.mean);
  group.store_statistic(args.rstd, statistics.rstd);
}

/// It leaves each thread 64 registers.
inline constexpr int max_team = 1024;

/// Reads x once, and holds it in registers. A block has `blockDim.y` teams, each with a group.
template <class T, Gating gating, Norm norm, Layout layout, int held>
__global__ void __launch_bounds__(max_team)
    norm_in_registers(const __grid_constant__ NormArgs args) {
  const Group<T, layout> group(args, std::uint64_t{blockIdx.x} * blockDim.y + threadIdx.y);
  Array<Item<T, gating>, held> items;
  const auto for_each_item = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < held; ++k) {
      const int packet = Team<held>::packet(k);
      if (group.has(packet)) visit(items[k], group.slot(packet), k);
    }
  };
  // One packet is for small batches, where the wait for a second load would be much of the time.
  constexpr bool parameters_first = held == 1;

  await_earlier_kernels();
  for_each_item([&](auto& item, Slot slot, int /*k*/) {
    item.load_inputs(group, slot);
    if (parameters_first) item.load_parameters(args, group, slot);
  });
#pragma unroll
  for (int k = 0; k < held; ++k) items[k].apply_first_gate(args);

  const Statistics statistics = find_statistics<T, norm>(args, [&](auto term) {
    Array<decltype(term({}, 0)), held> terms{};
    for_each_item([&](auto& item, Slot slot, int k) { terms[k] = term(item.u(), slot.count); });
    return Team<held>::sum(terms);
  });

  for_each_item([&](auto& item, Slot slot, int /*k*/) {
    if (!parameters_first) item.load_parameters(args, group, slot);
    group.store_y(slot, item.y(args, statistics));
  });
  store_statistics(args, group, statistics);
}

/// For a group of any width, one to a block. It reads x again for each sum, and for y.
template <class T, Gating gating>
__global__ void __launch_bounds__(max_team) norm_looped(const __grid_constant__ NormArgs args) {
  const Group<T, Layout::any> group(args, blockIdx.x);
  const auto for_each_item = [&](auto visit) {
    for (std::int64_t packet = threadIdx.x; group.has(packet); packet += max_team) {
      const Slot slot = group.slot(packet);
      Item<T, gating> item;
      item.load_inputs(group, slot);
      item.apply_first_gate(args);
      visit(item, slot);
    }
  };

  await_earlier_kernels();
  const Statistics statistics = find_statistics<T, Norm::either>(args, [&](auto term) {
    // A running float32 sum would drop the terms of a long loop.
    decltype(term({}, 0)) sums;
    constexpr int n = sizeof(sums) / sizeof(float);
    Array<double, n> running{};
    for_each_item([&](auto& item, Slot slot) {
      const Floats<n> terms = term(item.u(), slot.count);
      for (int i = 0; i < n; ++i) running[i] += terms[i];
    });
    for (int i = 0; i < n; ++i) sums[i] = static_cast<float>(running[i]);
    return Team<1>::sum<n>({sums});
  });

  for_each_item([&](auto& item, Slot slot) {
    item.load_parameters(args, group, slot);
    group.store_y(slot, item.y(args, statistics));
  });
  store_statistics(args, group, statistics);
}

}  // namespace fusedops::cuda
