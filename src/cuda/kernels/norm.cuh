#pragma once

// The kernels of gated LayerNorm and RMSNorm. What takes float out of its range is not stored, but
// left to `Rescue`: a whole group if its statistics do, and a packet if its y does before the gate.

#include <cstdint>
#include <type_traits>

#include "cuda/kernels/norm_formula.cuh"
#include "cuda/kernels/norm_rescue.cuh"
#include "cuda/kernels/team.cuh"

namespace fusedops::cuda {

template <class T, Layout layout, class Index, class Real>
__device__ void store_statistics(const NormArgs& args, const Group<T, layout, Index>& group,
                                 Statistics<Real> statistics) {
  if (threadIdx.x != 0 || !group.has(0)) return;
  group.store_statistic(args.mean, static_cast<float>(statistics.mean));
  group.store_statistic(args.rstd, static_cast<float>(statistics.rstd));
}

/// Stores nothing, and returns false, if y may have overflowed before its gate.
template <class T, Gating gating, Layout layout, class Index>
__device__ bool write_in_float(const NormArgs& args, const Group<T, layout, Index>& group,
                               Slot slot, const Item<T, gating, float>& item,
                               Statistics<float> statistics) {
  const Values<T> ungated = item.ungated_y(args, statistics);
  if (gating == Gating::last && may_have_overflowed(ungated)) return false;
  group.store_y(slot, item.y(args, ungated));
  item.store_sum(group, slot);
  return true;
}

/// Takes over from `norm_in_registers` at the thread's packet `first`. If it `measures`, all
/// threads of the warp must come, and all of the team.
template <class T, Gating gating, Norm norm, int held>
__device__ void finish_slowly(const NormArgs& args, Statistics<float> in_float, bool measures,
                              int first) {
  const Rescue<T, gating> rescue(args);
  const bool exists = rescue.group().has(0);
  const bool are_floats = is_in_range(in_float);
  Statistics<double> statistics{in_float.mean, in_float.rstd};
  if (measures) {
    const auto in_double = find_statistics<T, norm, double>(args, [&](auto term) {
      Array<decltype(term({}, 0)), held> terms{};
#pragma unroll
      for (int k = 0; k < held; ++k) {
        if (exists && !are_floats) terms[k] = rescue.terms(Team<held>::packet(k), term);
      }
      return Team<held>::sum(terms);
    });
    if (!are_floats) statistics = in_double;
  }
  if (!exists) return;
  store_statistics(args, rescue.group(), statistics);
#pragma unroll 1
  for (int k = first; k < held; ++k) rescue.write(Team<held>::packet(k), statistics, are_floats);
}

#if __CUDA_ARCH__ >= 900
inline constexpr int fewest_registers = 32;
#else
inline constexpr int fewest_registers = 40;
#endif

/// What the fast path needs. Without a limit the compiler would take more for the slow one, and
/// fewer threads would fit. A batch that has one packet for each thread fits anyway.
template <class T, Gating gating, Layout layout, int held>
inline constexpr int registers_for = [] {
  if (layout == Layout::any || held == 1) return 64;
  if (sizeof(T) == 4) return gating == Gating::none ? fewest_registers : 48;
  return std::is_same_v<T, BFloat16> && gating == Gating::none ? 56 : 64;
}();

/// Reads x once, and holds it in registers. A block has `blockDim.y` teams, each with a group.
template <class T, Gating gating, Norm norm, Layout layout, int held>
__global__ void __maxnreg__((registers_for<T, gating, layout, held>))
    norm_in_registers(const __grid_constant__ NormArgs args) {
  const Group<T, layout, int> group(args, number_of_team());
  Array<Item<T, gating, float>, held> items;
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
  for (int k = 0; k < held; ++k) items[k].combine_inputs(args);

  const auto statistics = find_statistics<T, norm, float>(args, [&](auto term) {
    Array<decltype(term({}, 0)), held> terms{};
    for_each_item([&](auto& item, Slot slot, int k) { terms[k] = term(item.u(), slot.count); });
    return Team<held>::sum(terms);
  });

  const bool measures_again = __any_sync(~0U, !is_in_range(statistics)) != 0;
  const int written = [&] {  // Of the thread's packets.
    if (measures_again) return 0;
    store_statistics(args, group, statistics);
#pragma unroll
    for (int k = 0; k < held; ++k) {
      const int packet = Team<held>::packet(k);
      if (!group.has(packet)) continue;
      const Slot slot = group.slot(packet);
      if (!parameters_first) items[k].load_parameters(args, group, slot);
      if (!write_in_float(args, group, slot, items[k], statistics)) return k;
    }
    return held;
  }();
  if (written < held) [[unlikely]] {
    finish_slowly<T, gating, norm, held>(args, statistics, measures_again, written);
  }
}

/// For a group of any width, one to a block. It reads x again for each sum, and for y.
template <class T, Gating gating>
__global__ void __launch_bounds__(max_team) norm_looped(const __grid_constant__ NormArgs args) {
  const Group<T, Layout::any> group(args, number_of_team());
  const Rescue<T, gating> rescue(args);
  const auto exists = [&](std::int64_t packet) { return packet * packet_size<T> < args.width; };
  const auto sum = [&](auto terms_of) {
    // A running float32 sum would drop the terms of a long loop.
    decltype(terms_of(0)) sums;
    Array<double, decltype(sums)::size> running{};
    for (std::int64_t packet = threadIdx.x; exists(packet); packet += max_team) {
      const auto terms = terms_of(packet);
      for (int i = 0; i < sums.size; ++i) running[i] += terms[i];
    }
    for (int i = 0; i < sums.size; ++i) {
      sums[i] = static_cast<std::decay_t<decltype(sums[0])>>(running[i]);
    }
    return Team<1>::sum(Array<decltype(sums), 1>{sums});
  };

  await_earlier_kernels();
  const auto in_float = find_statistics<T, Norm::either, float>(args, [&](auto term) {
    return sum([&](std::int64_t packet) {
      const Slot slot = group.slot(packet);
      return term(read_item<gating, float>(args, group, slot).u(), slot.count);
    });
  });
  const bool are_floats = is_in_range(in_float);
  std::int64_t packet = threadIdx.x;
  if (are_floats) {
    store_statistics(args, group, in_float);
    for (; exists(packet); packet += max_team) {
      const Slot slot = group.slot(packet);
      auto item = read_item<gating, float>(args, group, slot);
      item.load_parameters(args, group, slot);
      if (!write_in_float(args, group, slot, item, in_float)) break;
    }
  }

  Statistics<double> statistics{in_float.mean, in_float.rstd};
  if (!are_floats) {
    statistics = find_statistics<T, Norm::either, double>(args, [&](auto term) {
      return sum([&](std::int64_t number) { return rescue.terms(number, term); });
    });
    store_statistics(args, rescue.group(), statistics);
  }
  for (; exists(packet); packet += max_team) rescue.write(packet, statistics, are_floats);
}

}  // namespace fusedops::cuda
