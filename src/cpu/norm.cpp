// LayerNormFwd: cuts the groups into tiles, and takes each tile through the kernels' passes while
// it is in the cache.
//
// A tile is several narrow groups or one wide one. A group wider than `max_slice` is taken in
// slices, once for each pass. The order of its additions depends on its width alone, so its bits do
// not depend on the tile, the layout or the thread.
//
// A group whose statistics leave float32's range is done again in float64. So is an output that
// overflows before its bias or its gate, which only a heavy weight can cause.

#include "cpu/kernels/norm.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/float_mode.h"
#include "cpu/copy.h"
#include "cpu/cpu.h"
#include "cpu/cursor.h"
#include "cpu/kernels/norm_rescue.h"
#include "cpu/scratch.h"
#include "cpu/threads.h"

namespace fusedops::cpu {
namespace {

using Problem = ops::LayerNormProblem;

/// Bytes of x in a tile of several groups. The tile and the next, being prefetched, stay in L1.
constexpr std::int64_t tile_bytes = 8192;
constexpr std::int64_t max_tile_groups = 32;
/// The most elements of one group in a tile, which bounds the scratch memory.
constexpr std::int64_t max_slice = 16 * 1024;
/// The most prepared weights that a thread keeps from one row to the next.
constexpr std::int64_t max_resident_weights = 64 * 1024;
/// The elements that repay waking a thread: about three microseconds of work.
constexpr std::int64_t grain = 12 * 1024;

GateOrder gate_order(const Problem& p) {
  if (p.z.data == nullptr) return GateOrder::none;
  return p.options.norm_before_gate ? GateOrder::last : GateOrder::first;
}

/// By its bits, since the caller's mode may take a subnormal for zero.
bool has_offset(const Problem& p) {
  return std::bit_cast<std::uint32_t>(p.options.weight_offset) << 1U != 0;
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
  if (p.dtype == DType::float32 && !has_offset(p) && p.width == padded(p.width) &&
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
      : variant{p.dtype, p.weight_dtype, gate_order(p), !p.options.is_rms_norm,
                p.bias.data != nullptr},
        kernels(norm_kernels(variant)),
        stores(stores_for(p, threads)),
        slice(std::min(p.width, max_slice)),
        pitch(padded(slice)),
        tile_groups(std::clamp(tile_bytes / (pitch * element_size(p.dtype)), std::int64_t{1},
                               std::min(max_tile_groups, p.loops[0].extent))),
        parameters(parameters_for(p)),
        has_heavy_offset(std::abs(p.options.weight_offset) >= ops::heavy_weight) {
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
    packed_y = reserve(true, tile * element_size(p.dtype) / std::int64_t{sizeof(float)});
  }

  NormVariant variant;
  NormKernels kernels;
  Stores stores;
  std::int64_t slice;        ///< Elements of a group in a tile.
  std::int64_t pitch;        ///< Elements between the rows of a scratch buffer.
  std::int64_t tile_groups;  ///< The most groups in a tile.
  Parameters parameters;
  bool has_heavy_offset;  ///< Then every group takes float64, and the offset is added there.

  // In floats. Tensors are packed if their last axis is strided, and y also for a rescue.
  std::int64_t weight, bias, gated, packed_parameter, packed_x, packed_z, packed_y;
  std::int64_t scratch_size = 0;
};

/// One thread's walk over its groups.
class Worker {
 public:
  /// One that `mends` looks at every output for an overflow before the bias or the gate.
  Worker(const Problem& problem, const Plan& plan, float* scratch, std::int64_t first_group,
         bool mends)
      : p_(problem),
        plan_(plan),
        scratch_(scratch),
        cursor_(problem.loops, first_group),
        mends_(mends) {
    tile_.gated = {scratch + plan.gated, plan.pitch};
    tile_.gate = problem.options.gate;
  }

  void run(std::int64_t groups) {
    if (plan_.parameters == Parameters::resident) prepare_parameters(0, p_.groups, 0, p_.width);
    for (; groups > 0; groups -= tile_.count) {
      tile_.count = std::min({groups, plan_.tile_groups, cursor_.left(0)});
      first_pass_ = true;
      PerGroup<double> variance{};
      p_.options.is_rms_norm ? measure_about_zero(variance) : measure_about_mean(variance);
      const bool in_range = plan_.kernels.reciprocal_roots(variance.data(), tile_.count,
                                                           p_.options.eps, rstd_.data());
      if (in_range && !mends_ && !plan_.has_heavy_offset) [[likely]] {
        for_each_slice([&](std::int64_t column) { normalise(column); });
      } else {
        rescue();
      }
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
    if (y.stride != 1) return normalise_into_scratch(y, [] {});
    tile_.y = {y.data, y.pitch};
    tile_.stores = plan_.stores;
    plan_.kernels.normalise(tile_, mean_.data(), rstd_.data());
  }

  /// `revise()` sees the result while the inputs, which `y` may be, are still whole.
  template <class Revise>
  void normalise_into_scratch(Patch<void> y, Revise revise) {
    float* packed = scratch_ + plan_.packed_y;
    tile_.y = {packed, plan_.pitch};
    tile_.stores = Stores::cached;
    plan_.kernels.normalise(tile_, mean_.data(), rstd_.data());
    revise();
    copy_patch({packed, plan_.pitch, 1}, y, tile_.count, tile_.width, size_);
  }

  /// The output pass of a tile that needs float64 somewhere. All else in it keeps its bits.
  [[gnu::cold]] void rescue() {
    const RescueKernels kernels = rescue_kernels(p_.dtype);
    PerGroup<std::optional<Statistics>> redone;
    for (std::int64_t i = 0; i < tile_.count; ++i) {
      if (is_in_range(rstd_[i]) && !plan_.has_heavy_offset) continue;
      const Statistics statistics = redone[i].emplace(measure_in_float64(kernels, i));
      mean_[i] = static_cast<float>(statistics.mean);
      rstd_[i] = static_cast<float>(statistics.rstd);
    }
    const double offset = plan_.has_heavy_offset ? p_.options.weight_offset : -0.0;
    for_each_slice([&](std::int64_t column) {
      find_parameters(column);
      normalise_into_scratch(patch(p_.y, Problem::of_y, column), [&] {
        for (std::int64_t i = 0; i < tile_.count; ++i) {
          if (const std::optional<Statistics>& statistics = redone[i]) {
            kernels.normalise(plan_.variant, tile_, i, *statistics, offset);
          } else if (mends_) {
            kernels.mend(plan_.variant, tile_, i, {mean_[i], rstd_[i]});
          }
        }
      });
    });
  }

  /// By the same two passes as `measure_about_mean`.
  Statistics measure_in_float64(const RescueKernels& kernels, std::int64_t group) {
    const auto averages_about = [&](double centre) {
      double sum = 0;
      double squares = 0;
      for_each_slice([&](std::int64_t) {
        kernels.add_deviations(plan_.variant, tile_, group, centre, sum, squares);
      });
      return std::pair{sum * per_element_, squares * per_element_};
    };
    const auto rstd_of = [&](double variance) { return 1 / std::sqrt(variance + p_.options.eps); };
    const auto [mean, mean_square] = averages_about(0);
    if (p_.options.is_rms_norm) return {0, rstd_of(mean_square)};
    if (!std::isfinite(mean)) return {mean, std::numeric_limits<double>::quiet_NaN()};
    const auto [error, variance] = averages_about(mean);
    return {mean + error, rstd_of(std::max(variance - error * error, 0.0))};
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
  [[nodiscard]] Patch<Void> patch(ops::Strided<Void> tensor, Problem::Tensor index,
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
    const auto prepare = [&](ops::Strided<const void> parameter, float offset, float* to) {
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
    prepare(p_.weight, plan_.has_heavy_offset ? 0 : p_.options.weight_offset,
            scratch_ + plan_.weight);
    if (p_.bias.data != nullptr) prepare(p_.bias, 0, scratch_ + plan_.bias);
  }

  void save(const PerGroup<float>& values, ops::Strided<float> to) const {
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
  bool mends_;
  const std::int64_t size_ = element_size(p_.dtype);
  const double per_element_ = 1 / static_cast<double>(p_.width);
  NormTile tile_;
  bool first_pass_ = true;
  PerGroup<float> mean_{};
  PerGroup<float> rstd_{};
};

bool writes_over_an_input(const Problem& p) {
  const void* y = p.y.data;
  return y == p.x.data || y == p.z.data || y == p.weight.data || y == p.bias.data;
}

}  // namespace

Status run_norm(const Problem& problem, const Context& context) {
  const Team team(context, problem.loops.size(), 1 + (grain - 1) / padded(problem.width));
  const Plan plan(problem, team.workers());
  const std::size_t floats = team.workers() * plan.scratch_size;
  // Enough for one thread and a short row, in whose time an allocation would show.
  alignas(cache_line) std::array<float, 8 * 1024> small;
  const Scratch large = floats > small.size() ? allocate_scratch(floats) : nullptr;
  float* const scratch = large ? large.get() : small.data();
  // Only a bias or a last gate can bring an output back from an overflow. Looking at the weights
  // would show in the time of one row, so that waits for the sticky overflow flag, unless the first
  // run would destroy the inputs of a second.
  const bool is_exposed = plan.variant.biased || plan.variant.gate_order == GateOrder::last;
  const bool in_place = writes_over_an_input(problem);
  const auto is_heavy = [&p = problem] {
    return has_heavy_weight(p.weight.data, p.weight_dtype, p.groups * p.width, p.weight.stride);
  };
  std::atomic<bool> overflowed = false;
  const auto run = [&](bool mends) {
    team.run([&](int worker, std::int64_t begin, std::int64_t end) {
      Worker(problem, plan, scratch + worker * plan.scratch_size, begin, mends).run(end - begin);
      if (is_exposed && !in_place && core::has_overflowed()) overflowed = true;
    });
  };
  run(is_exposed && in_place && is_heavy());
  if (overflowed && is_heavy()) run(true);
  return {};
}

}  // namespace fusedops::cpu
