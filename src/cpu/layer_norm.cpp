// LayerNormFwd: cuts the groups into tiles, and takes each tile through the kernels' passes while
// it is in the cache.
//
// A tile is several narrow groups or one wide one. A group wider than `max_slice` is taken in
// slices, once for each pass. The order of its additions depends on its width alone, so its bits do
// not depend on the tile, the layout or the thread.

#include "cpu/kernels/layer_norm.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <new>
#include <utility>

#include "cpu/copy.h"
#include "cpu/cpu.h"
#include "cpu/cursor.h"
#include "cpu/threads.h"

namespace fusedops::cpu {
namespace {

using Problem = core::LayerNormProblem;

/// Bytes of x in a tile of several groups. The tile and the next, being prefetched, stay in L1.
constexpr std::int64_t tile_bytes = 8192;
constexpr std::int64_t max_tile_groups = 32;
/// The most elements of one group in a tile, which bounds the scratch memory.
constexpr std::int64_t max_slice = 16 * 1024;
/// The most prepared weights that a thread keeps from one row to the next.
constexpr std::int64_t max_resident_weights = 64 * 1024;
/// The elements that repay waking a thread: about three microseconds of work.
constexpr std::int64_t grain = 12 * 1024;

constexpr std::int64_t padded(std::int64_t count) {
  return (count + prepared_padding - 1) / prepared_padding * prepared_padding;
}

GateOrder gate_order(const Problem& p) {
  if (p.z.data == nullptr) return GateOrder::none;
  return p.options.norm_before_gate ? GateOrder::last : GateOrder::first;
}

Stores stores_for(const Problem& p, int threads) {
  const std::int64_t size = element_size(p.dtype);
  const bool in_place = p.y.data == p.x.data || p.y.data == p.z.data;
  // Every group must start aligned and end on a whole block, or its edges would mix both kinds of
  // store in one cache line.
  bool aligned =
      p.y.stride == 1 && is_aligned(p.y.data, stream_alignment) && p.width == padded(p.width);
  for (std::size_t level = 0; level < p.loops.depth(); ++level) {
    aligned = aligned && p.loops[level].stride[Problem::of_y] * size % stream_alignment == 0;
  }
  if (in_place || !aligned) return Stores::cached;
  const auto bytes = static_cast<double>(p.rows * p.groups * p.width * size);
  return choose_stores(bytes * (p.z.data == nullptr ? 2 : 3), threads);
}

/// Where the kernels find weight and bias as prepared floats.
enum class Parameters : std::uint8_t {
  as_given,   ///< The caller's are in that form already.
  resident,   ///< Each thread prepares them once.
  each_tile,  ///< They are too many to keep, or are used only once.
};

bool parameters_are_strided(const Problem& p) {
  return p.weight.stride != 1 || (p.bias.data != nullptr && p.bias.stride != 1);
}

Parameters parameters_for(const Problem& p) {
  if (p.dtype == DType::float32 && p.options.weight_offset == 0 && p.width == padded(p.width) &&
      !parameters_are_strided(p)) {
    return Parameters::as_given;
  }
  // With one row, y may be the weight itself, so no thread may read ahead of its own groups.
  const bool fit = p.width <= max_slice && p.groups <= max_resident_weights / padded(p.width);
  return p.rows > 1 && fit ? Parameters::resident : Parameters::each_tile;
}

/// What all threads share: the kernels, the size of a tile and the layout of each one's scratch.
struct Plan {
  Plan(const Problem& p, int threads)
      : kernels(norm_kernels({p.dtype, p.weight_dtype, gate_order(p), !p.options.is_rms_norm,
                              p.bias.data != nullptr})),
        stores(stores_for(p, threads)),
        slice(std::min(p.width, max_slice)),
        pitch(padded(slice)),
        tile_groups(std::clamp(tile_bytes / (pitch * element_size(p.dtype)), std::int64_t{1},
                               std::min(max_tile_groups, p.loops[0].extent))),
        parameters(parameters_for(p)) {
    const std::int64_t tile = tile_groups * pitch;
    const std::int64_t weights = parameters == Parameters::resident ? p.groups * pitch : tile;
    const bool prepares = parameters != Parameters::as_given;
    const auto reserve = [this](bool needed, std::int64_t floats) {
      return std::exchange(scratch_size, scratch_size + (needed ? floats : 0));
    };
    weight = reserve(prepares, weights);
    bias = reserve(prepares && p.bias.data != nullptr, weights);
    gated = reserve(kernels.gate != nullptr, tile);
    packed_parameter = reserve(parameters_are_strided(p), pitch);
    packed_x = reserve(p.x.stride != 1, tile);
    packed_z = reserve(p.z.data != nullptr && p.z.stride != 1, tile);
    packed_y = reserve(p.y.stride != 1, tile);
  }

  NormKernels kernels;
  Stores stores;
  std::int64_t slice;        ///< Elements of a group in a tile.
  std::int64_t pitch;        ///< Elements between the rows of a scratch buffer.
  std::int64_t tile_groups;  ///< The most groups in a tile.
  Parameters parameters;

  // In floats. Tensors are packed only if their last axis is strided.
  std::int64_t weight, bias, gated, packed_parameter, packed_x, packed_z, packed_y;
  std::int64_t scratch_size = 0;
};

/// One thread's walk over its groups.
class Worker {
 public:
  Worker(const Problem& problem, const Plan& plan, float* scratch, std::int64_t first_group)
      : p_(problem), plan_(plan), scratch_(scratch), cursor_(problem.loops, first_group) {
    tile_.gated = {scratch + plan.gated, plan.pitch};
    tile_.gate = problem.options.gate;
    tile_.stores = plan.stores;
  }

  void run(std::int64_t groups) {
    if (plan_.parameters == Parameters::resident) prepare_parameters(0, p_.groups, 0, p_.width);
    for (; groups > 0; groups -= tile_.count) {
      tile_.count = std::min({groups, plan_.tile_groups, cursor_.left(0)});
      first_pass_ = true;
      PerGroup<double> variance{};
      p_.options.is_rms_norm ? measure_about_zero(variance) : measure_about_mean(variance);
      plan_.kernels.reciprocal_roots(variance.data(), tile_.count, p_.options.eps, rstd_.data());
      for_each_slice([&](std::int64_t column) { normalise(column); });
      save(mean_, p_.mean);
      save(rstd_, p_.rstd);
      cursor_.advance(0, tile_.count);
    }
  }

 private:
  template <class Value>
  using PerGroup = std::array<Value, max_tile_groups>;

  void measure_about_zero(PerGroup<double>& squares) {
    for_each_slice([&](std::int64_t) { plan_.kernels.add_squares(tile_, squares.data()); });
    for (std::int64_t i = 0; i < tile_.count; ++i) squares[i] *= per_element_;
  }

  /// The corrected two-pass method: the deviations from a first estimate of the mean give both the
  /// variance and that estimate's error. A constant group so gets its exact mean.
  void measure_about_mean(PerGroup<double>& squares) {
    PerGroup<double> sum{};
    for_each_slice([&](std::int64_t) { plan_.kernels.add_sum(tile_, sum.data()); });
    for (std::int64_t i = 0; i < tile_.count; ++i) {
      mean_[i] = static_cast<float>(std::exchange(sum[i], 0) * per_element_);
    }
    for_each_slice([&](std::int64_t) {
      plan_.kernels.add_deviations(tile_, mean_.data(), sum.data(), squares.data());
    });
    for (std::int64_t i = 0; i < tile_.count; ++i) {
      const double error = sum[i] * per_element_;
      const double variance = squares[i] * per_element_ - error * error;
      squares[i] = variance < 0 ? 0 : variance;
      if (std::isfinite(error)) mean_[i] = static_cast<float>(mean_[i] + error);
    }
  }

  void find_parameters(std::int64_t column) {
    const std::int64_t first = cursor_.offset(Problem::of_group);
    const std::int64_t step = cursor_.loop(0).stride[Problem::of_group];  // 0 or 1
    if (plan_.parameters == Parameters::each_tile) {
      prepare_parameters(first, step == 0 ? 1 : tile_.count, column, tile_.width);
    }
    const auto find = [&](const void* given, std::int64_t prepared) -> Rows<const float> {
      if (plan_.parameters == Parameters::as_given) {
        return {static_cast<const float*>(given) + first * p_.width + column, step * p_.width};
      }
      const std::int64_t skip = plan_.parameters == Parameters::resident ? first * plan_.pitch : 0;
      return {scratch_ + prepared + skip, step * plan_.pitch};
    };
    tile_.weight = find(p_.weight.data, plan_.weight);
    if (p_.bias.data != nullptr) tile_.bias = find(p_.bias.data, plan_.bias);
  }

  void normalise(std::int64_t column) {
    find_parameters(column);
    const Patch<void> y = patch(p_.y, Problem::of_y, column);
    float* packed = scratch_ + plan_.packed_y;
    tile_.y = y.stride == 1 ? Rows<void>{y.data, y.pitch} : Rows<void>{packed, plan_.pitch};
    plan_.kernels.normalise(tile_, mean_.data(), rstd_.data());
    if (y.stride != 1) copy_patch({packed, plan_.pitch, 1}, y, tile_.count, tile_.width, size_);
  }

  /// Points the tile at each slice of its groups in turn. A lone slice stays from pass to pass.
  template <class Pass>
  void for_each_slice(Pass pass) {
    if (!std::exchange(first_pass_, false) && plan_.slice == p_.width) return pass(0);
    for (std::int64_t column = 0; column < p_.width; column += plan_.slice) {
      tile_.width = std::min(plan_.slice, p_.width - column);
      tile_.x = input(patch(p_.x, Problem::of_x, column), plan_.packed_x);
      if (p_.z.data != nullptr) tile_.z = input(patch(p_.z, Problem::of_z, column), plan_.packed_z);
      if (plan_.kernels.gate != nullptr) plan_.kernels.gate(tile_);
      pass(column);
    }
  }

  template <class Void>
  [[nodiscard]] Patch<Void> patch(core::Strided<Void> tensor, Problem::Tensor index,
                                  std::int64_t column) const {
    return {offset_by(tensor.data, (cursor_.offset(index) + column * tensor.stride) * size_),
            cursor_.loop(0).stride[index], tensor.stride};
  }

  Rows<const void> input(Patch<const void> from, std::int64_t packed) {
    if (from.stride == 1) return {from.data, from.pitch};
    copy_patch(from, {scratch_ + packed, plan_.pitch, 1}, tile_.count, tile_.width, size_);
    return {scratch_ + packed, plan_.pitch};
  }

  void prepare_parameters(std::int64_t first_group, std::int64_t groups, std::int64_t column,
                          std::int64_t width) {
    const std::int64_t size = element_size(p_.weight_dtype);
    const auto prepare = [&](core::Strided<const void> parameter, float offset, float* to) {
      for (std::int64_t group = 0; group < groups; ++group) {
        const std::int64_t start = (first_group + group) * p_.width + column;
        const void* from = offset_by(parameter.data, start * parameter.stride * size);
        if (parameter.stride != 1) {
          float* packed = scratch_ + plan_.packed_parameter;
          copy_patch({from, 0, parameter.stride}, {packed, 0, 1}, 1, width, size);
          from = packed;
        }
        // Adding -0 changes no bit, so the result is the same as from parameters as given.
        plan_.kernels.prepare(from, width, offset == 0 ? -0.0F : offset, to + group * plan_.pitch);
      }
    };
    prepare(p_.weight, p_.options.weight_offset, scratch_ + plan_.weight);
    if (p_.bias.data != nullptr) prepare(p_.bias, 0, scratch_ + plan_.bias);
  }

  void save(const PerGroup<float>& values, core::Strided<float> to) const {
    if (to.data == nullptr) return;
    const std::int64_t first = cursor_.offset(Problem::of_stats);
    const std::int64_t step = cursor_.loop(0).stride[Problem::of_stats];
    for (std::int64_t i = 0; i < tile_.count; ++i) {
      to.data[(first + i * step) * to.stride] = values[i];
    }
  }

  const Problem& p_;
  const Plan& plan_;
  float* scratch_;
  Cursor<Problem::tensors> cursor_;
  const std::int64_t size_ = element_size(p_.dtype);
  const double per_element_ = 1 / static_cast<double>(p_.width);
  NormTile tile_;
  bool first_pass_ = true;
  PerGroup<float> mean_{};
  PerGroup<float> rstd_{};
};

struct AlignedDelete {
  void operator()(float* floats) const { operator delete(floats, std::align_val_t{cache_line}); }
};

}  // namespace

Status run_layer_norm(const Problem& problem, const Context& context) {
  const Team team(context, problem.loops.size(), 1 + (grain - 1) / padded(problem.width));
  const Plan plan(problem, team.workers());
  const std::size_t bytes = team.workers() * plan.scratch_size * sizeof(float);
  const std::unique_ptr<float, AlignedDelete> scratch(
      static_cast<float*>(operator new(bytes, std::align_val_t{cache_line}, std::nothrow)));
  if (!scratch) {
    return {StatusCode::out_of_memory, fmt::format("{}: could not allocate {} bytes of scratch",
                                                   core::layer_norm_name, bytes)};
  }
  team.run([&](int worker, std::int64_t begin, std::int64_t end) {
    Worker(problem, plan, scratch.get() + worker * plan.scratch_size, begin).run(end - begin);
  });
  return {};
}

}  // namespace fusedops::cpu
