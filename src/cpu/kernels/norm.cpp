// The passes of a norm over a tile that fits the cache.

#include "cpu/kernels/norm.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/norm.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include "cpu/kernels/memory-inl.h"
#include "cpu/kernels/sigmoid-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {
namespace {

static_assert(prepared_padding % block_size == 0);

/// A float32 sum of 32 terms in each lane, and the tree that joins the lanes, err by at most
/// 38 * 2^-24. Runs of that length are then added in float64, so the bound holds at any width.
constexpr std::int64_t run_length = 32 * block_size;

template <class T, class Void>
HWY_INLINE T* row(const Rows<Void>& rows, std::int64_t index) {
  return static_cast<T*>(rows.data) + index * rows.pitch;
}

/// Reads one group of u, with +0 past its end.
template <class T, GateOrder order>
HWY_INLINE auto read_u(const NormTile& tile, std::int64_t group) {
  if constexpr (order == GateOrder::first) {
    return [u = row<const float>(tile.gated, group)](std::int64_t i, auto /*padded*/)
               FUSEDOPS_INLINE { return load(u + i); };
  } else {
    return [x = row<const T>(tile.x, group)](std::int64_t i, auto extent)
               FUSEDOPS_INLINE { return load(x + i, extent); };
  }
}

/// Calls `visit(i, extent, g)` for each block of each group, with `visit = start_group(group)`.
template <Precision precision, class T, class StartGroup>
HWY_INLINE void for_each_gated_block(const NormTile& tile, StartGroup start_group) {
  GatePipeline<precision, T> gate(tile.gate, row<const T>(tile.z, 0), tile.width);
  for (std::int64_t group = 0; group < tile.count; ++group) {
    gate.run_row(row<const T>(tile.z, std::min(group + 1, tile.count - 1)), start_group(group));
  }
}

template <class T>
void gate_first(const NormTile& shared_tile) {
  const NormTile tile = shared_tile;  // A copy, which stores cannot alias.
  // The statistics are float32 whatever T is, so this gate needs full precision.
  for_each_gated_block<Precision::single, T>(tile, [&](std::int64_t group) FUSEDOPS_INLINE {
    const T* x = row<const T>(tile.x, group);
    auto* u = row<float>(tile.gated, group);
    return [=](std::int64_t i, auto extent, const Block& g) FUSEDOPS_INLINE {
      prefetch(x + i, prefetch_distance);
      store(load(x + i, extent) * g, u + i);
    };
  });
}

/// Calls `visit(group, begin, length)` for each run of each group.
template <class Visit>
HWY_INLINE void for_each_run(const NormTile& tile, Visit visit) {
  for (std::int64_t group = 0; group < tile.count; ++group) {
    for (std::int64_t begin = 0; begin < tile.width; begin += run_length) {
      visit(group, begin, std::min(run_length, tile.width - begin));
    }
  }
}

/// `total += sum(u^power)`
template <class T, GateOrder order, int power>
void add_powers(const NormTile& tile, double* total) {
  for_each_run(tile,
               [&](std::int64_t group, std::int64_t begin, std::int64_t length) FUSEDOPS_INLINE {
                 const auto read = read_u<T, order>(tile, group);
                 Block sum = splat(0.0F);
                 for_each_block(length, [&](std::int64_t i, auto extent) FUSEDOPS_INLINE {
                   const Block u = read(begin + i, extent);
                   sum = power == 1 ? sum + u : mul_add(u, u, sum);
                 });
                 total[group] += sum_of(sum);
               });
}

/// Its additions are those of `add_powers`, so the norm has the same bits as one of the sum.
template <class T>
void add_residual(const NormTile& shared_tile, double* total) {
  const NormTile tile = shared_tile;  // A copy, which stores cannot alias.
  for_each_run(tile,
               [&](std::int64_t group, std::int64_t begin, std::int64_t length) FUSEDOPS_INLINE {
                 const T* x = row<const T>(tile.x, group) + begin;
                 const T* residual = row<const T>(tile.residual, group) + begin;
                 T* sum = row<T>(tile.sum, group) + begin;
                 Block squares = splat(0.0F);
                 for_each_block(length, [&](std::int64_t i, auto extent) FUSEDOPS_INLINE {
                   prefetch(x + i, prefetch_distance);
                   prefetch(residual + i, prefetch_distance);
                   store(load(x + i, extent) + load(residual + i, extent), sum + i, extent);
                   const Block u = load(sum + i, extent);
                   squares = mul_add(u, u, squares);
                 });
                 total[group] += sum_of(squares);
               });
}

template <class T, GateOrder order>
void add_deviations(const NormTile& tile, const float* centre, double* total_sum,
                    double* total_squares) {
  for_each_run(
      tile, [&](std::int64_t group, std::int64_t begin, std::int64_t length) FUSEDOPS_INLINE {
        const auto read = read_u<T, order>(tile, group);
        const Block middle = splat(centre[group]);
        Block sum = splat(0.0F);
        Block squares = splat(0.0F);
        for_each_block(length, [&](std::int64_t i, auto extent) FUSEDOPS_INLINE {
          const Block deviation = zero_padding<T>(read(begin + i, extent) - middle, extent);
          sum = sum + deviation;
          squares = mul_add(deviation, deviation, squares);
        });
        total_sum[group] += sum_of(sum);
        total_squares[group] += sum_of(squares);
      });
}

template <class T, GateOrder order, bool centred, bool biased, class Y = T, bool is_sum = false>
void normalise(const NormTile& shared_tile, const float* mean, const float* rstd) {
  const NormTile tile = shared_tile;  // A copy, which stores to y cannot alias.
  // This pass computes while the next tile's x arrives, so that its sums need not wait for memory.
  const std::int64_t next_tile = tile.count * tile.x.pitch * std::int64_t{sizeof(T)};
  const auto start_group = [&](std::int64_t group) FUSEDOPS_INLINE {
    const auto read = read_u<T, order>(tile, group);
    const T* x = row<const T>(tile.x, group);
    const auto* weight = row<const float>(tile.weight, group);
    const auto* bias = row<const float>(tile.bias, group);
    Y* y = row<Y>(tile.y, group);
    const Block middle = splat(mean[group]);
    const Block scale = splat(rstd[group]);
    const Stores stores = tile.stores;
    const Ahead ahead = tile.ahead;
    const std::int64_t before = group * tile.width;
    return [=](std::int64_t i, auto extent, [[maybe_unused]] const auto&... g) FUSEDOPS_INLINE {
      if constexpr (is_sum) {
        prefetch<T>(ahead, before + i);
      } else if constexpr (order != GateOrder::first) {
        prefetch(x + i, next_tile);
      }
      Block v = read(i, extent);
      if constexpr (centred) v = v - middle;
      v = v * scale;
      v = biased ? mul_add(v, load(weight + i), load(bias + i)) : v * load(weight + i);
      if constexpr (std::is_same_v<Y, T>) {
        store((v * ... * g), y + i, extent, stores);
      } else {
        store(v, y + i);  // Only a whole block has T's order.
      }
    };
  };
  if constexpr (order == GateOrder::last) {
    for_each_gated_block<precision_for<T>, T>(tile, start_group);
  } else {
    for (std::int64_t group = 0; group < tile.count; ++group) {
      for_each_block(tile.width, start_group(group));
    }
  }
}

bool reciprocal_roots(const double* variance, std::int64_t count, double eps, float* rstd) {
  int in_range = 0;
  for (std::int64_t i = 0; i < count; ++i) {  // The compiler vectorises this.
    rstd[i] = static_cast<float>(1 / std::sqrt(variance[i] + eps));
    in_range += is_in_range(rstd[i]) ? 1 : 0;
  }
  return in_range == count;
}

template <class T, GateOrder order>
NormKernels kernels_for(const NormVariant& variant) {
  // Only a gate that comes first changes what the sums read.
  constexpr GateOrder source = order == GateOrder::first ? order : GateOrder::none;
  const auto centred = variant.biased ? normalise<T, order, true, true>  //
                                      : normalise<T, order, true, false>;
  const auto uncentred = variant.biased ? normalise<T, order, false, true>  //
                                        : normalise<T, order, false, false>;
  auto last_pass = variant.centred ? centred : uncentred;
  if (variant.has_residual) last_pass = normalise<T, GateOrder::none, false, false, T, true>;
  if (variant.keeps_floats) last_pass = normalise<T, GateOrder::none, false, false, float>;
  return {
      .prepare = prepare<T, T>,
      .prepare_floats = prepare<T, float>,
      .gate = order == GateOrder::first ? gate_first<T> : nullptr,
      .add_sum = add_powers<T, source, 1>,
      .add_squares = add_powers<T, source, 2>,
      .add_residual = add_residual<T>,
      .add_deviations = add_deviations<T, source>,
      .reciprocal_roots = reciprocal_roots,
      .normalise = last_pass,
  };
}

template <class T>
NormKernels kernels_for(const NormVariant& variant) {
  switch (variant.gate_order) {
    case GateOrder::none: return kernels_for<T, GateOrder::none>(variant);
    case GateOrder::first: return kernels_for<T, GateOrder::first>(variant);
    case GateOrder::last: return kernels_for<T, GateOrder::last>(variant);
  }
  return {};
}

NormKernels select_norm(const NormVariant& variant) {
  return with_type(variant.dtype, [&]<class T>(T /*type*/) { return kernels_for<T>(variant); });
}

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(select_norm);

NormKernels norm_kernels(const NormVariant& variant) {
  return HWY_DYNAMIC_DISPATCH(select_norm)(variant);
}

}  // namespace fusedops::cpu
#endif
