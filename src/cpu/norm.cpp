// The norms' engine: cuts the groups into tiles, and takes each tile through the kernels' passes
// while it is in the cache.
//
// A tile is several narrow groups or one wide one. A very wide one is taken in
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
#include <utility>

#include "core/float_mode.h"
#include "cpu/copy.h"
#include "cpu/cpu.h"
#include "cpu/cursor.h"
#include "cpu/kernels/norm_rescue.h"
#include "cpu/norm_plan.h"
#include "cpu/scratch.h"
#include "cpu/threads.h"

namespace fusedops::cpu {
namespace {

using Problem = ops::LayerNormProblem;

/// The elements that repay waking a thread: about three microseconds of work.
constexpr std::int64_t grain = 12 * 1024;

/// One thread's walk over its groups.
class Worker {
 public:
  /// One that `mends` looks at every output for an overflow before the bias or the gate.
  Worker(const Problem& problem, const NormPlan& plan, float* scratch, std::int64_t first_group,
         bool mends)
      : p_(problem),
        plan_(plan),
        scratch_(scratch),
        cursor_(problem.loops, first_group),
        mends_(mends) {
    tile_.gated = {scratch + plan.floats, plan.pitch};
    tile_.gate = problem.options.gate;
  }

  void run(std::int64_t groups) {
    if (plan_.parameters == Parameters::resident) prepare_parameters(0, p_.groups, 0, p_.width);
    for (; groups > 0; groups -= tile_.count) {
      tile_.count = std::min({groups, plan_.tile_groups, cursor_.left(0)});
      x_ = patch(p_.x, Problem::of_x);
      if (p_.has_residual() || p_.quantises()) look_ahead();
      first_pass_ = true;
      const bool is_plain = !p_.normalises() || measure();
      if (p_.quantises()) {
        quantise(is_plain);
      } else if (is_plain) [[likely]] {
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

  void look_ahead() {
    const auto next = [&](Patch<const void> rows) {
      return reinterpret_cast<std::uintptr_t>(rows.data) + tile_.count * rows.pitch * size_;
    };
    const ops::Strided<const void> second = p_.has_residual() ? p_.residual : p_.z;
    tile_.ahead = {next(x_), next(second.data != nullptr ? patch(second, Problem::of_z) : x_)};
  }

  /// Finds the statistics, and returns whether float32 serves for all of the tile.
  bool measure() {
    PerGroup<double> variance{};
    p_.options.is_rms_norm ? measure_about_zero(variance) : measure_about_mean(variance);
    const bool in_range =
        plan_.kernels.reciprocal_roots(variance.data(), tile_.count, p_.options.eps, rstd_.data());
    if (in_range && !mends_ && !plan_.has_heavy_offset) [[likely]] {
      return true;
    }
    measure_again();
    return false;
  }

  void measure_about_zero(PerGroup<double>& squares) {
    if (p_.has_residual()) {
      add_residual(squares);
    } else {
      for_each_slice([&](std::int64_t) { plan_.kernels.add_squares(tile_, squares.data()); });
    }
    for (std::int64_t i = 0; i < tile_.count; ++i) squares[i] *= per_element_;
  }

  /// The first pass writes the sum, which later ones take for x.
  void add_residual(PerGroup<double>& squares) {
    const Patch<void> sum = patch(p_.sum, Problem::of_sum);
    for_each_slice([&](std::int64_t column) {
      const Patch<void> to = from_column(sum, column, size_);
      const Patch<void> dense = to.stride == 1 ? to : in_scratch(plan_.packed_x);
      tile_.residual = input(patch(p_.residual, Problem::of_residual), column, plan_.packed_second);
      tile_.sum = {dense.data, dense.pitch};
      plan_.kernels.add_residual(tile_, squares.data());
      if (to.stride != 1) copy_patch(readable(dense), to, tile_.count, tile_.width, size_);
      tile_.x = {dense.data, dense.pitch};
    });
    x_ = readable(sum);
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
    if (p_.normalises()) tile_.weight = find(p_.weight.data, plan_.weight);
    if (p_.bias.data != nullptr) tile_.bias = find(p_.bias.data, plan_.bias);
    if (p_.smooth.data != nullptr) smooth_ = find(p_.smooth.data, plan_.smooth).data;
  }

  void normalise(std::int64_t column) {
    find_parameters(column);
    const Patch<void> y = y_from(column);
    if (y.stride == 1) return normalise_into(y, plan_.stores);
    normalise_into(in_scratch(plan_.packed_y), Stores::cached);
    unpack_y(column);
  }

  void normalise_into(Patch<void> y, Stores stores) {
    tile_.y = {y.data, y.pitch};
    tile_.stores = stores;
    plan_.kernels.normalise(tile_, mean_.data(), rstd_.data());
  }

  void unpack_y(std::int64_t column) const {
    copy_patch(readable(in_scratch(plan_.packed_y)), y_from(column), tile_.count, tile_.width,
               y_size_);
  }

  /// One pass finds each row's greatest size, and the next divides by it.
  void quantise(bool is_plain) {
    const Rows<float> y = tile_.gated;
    const bool is_stored = !p_.normalises() || !is_plain || p_.smooth.data != nullptr;
    const auto row = [&](std::int64_t i) {
      if (is_stored) return Unquantised{.floats = y[i], .ahead = tile_.ahead};
      return Unquantised{nullptr, offset_by(tile_.x.data, i * tile_.x.pitch * size_),
                         tile_.weight.data, rstd_[i], tile_.ahead};
    };
    const auto find_y = [&](std::int64_t column) {
      find_parameters(column);
      if (!is_stored) return;
      if (p_.normalises()) normalise_into(in_scratch(plan_.floats), Stores::cached);
      if (!is_plain) revise_y();
      for (std::int64_t i = 0; smooth_ != nullptr && i < tile_.count; ++i) {
        plan_.quant.smooth(y[i], smooth_, tile_.width);
      }
    };
    PerGroup<std::int32_t> peaks{};
    for_each_slice([&](std::int64_t column) {
      find_y(column);
      for (std::int64_t i = 0; i < tile_.count; ++i) {
        peaks[i] = std::max(peaks[i], plan_.quant.peak(row(i), tile_.width));
      }
    });
    PerGroup<float> scales;
    for (std::int64_t i = 0; i < tile_.count; ++i) {
      const auto peak = std::bit_cast<float>(peaks[i]);
      scales[i] = peak / ops::top_of(p_.y_dtype) + peak * 0;  // An infinity becomes a NaN.
    }
    for_each_slice([&](std::int64_t column) {
      if (plan_.slice < p_.width) find_y(column);
      const bool is_dense = p_.y.stride == 1;
      const Patch<void> q = is_dense ? y_from(column) : in_scratch(plan_.packed_y);
      for (std::int64_t i = 0; i < tile_.count; ++i) {
        plan_.quant.round(row(i), tile_.width, 1 / std::max(scales[i], ops::least_scale),
                          offset_by(q.data, i * q.pitch));
      }
      if (!is_dense) unpack_y(column);
    });
    save(scales, p_.scale);
  }

  /// The output pass of a tile that needs float64 somewhere. It goes through scratch memory, so
  /// that the inputs, which y may be, are still whole for `revise_y`.
  [[gnu::cold]] void rescue() {
    for_each_slice([&](std::int64_t column) {
      find_parameters(column);
      normalise_into(in_scratch(plan_.packed_y), Stores::cached);
      revise_y();
      unpack_y(column);
    });
  }

  /// Does again in float64 what needs it. All else keeps its bits.
  [[gnu::cold]] void revise_y() {
    const RescueKernels kernels = rescue_kernels(p_.dtype);
    const double offset = plan_.has_heavy_offset ? p_.options.weight_offset : -0.0;
    for (std::int64_t i = 0; i < tile_.count; ++i) {
      if (is_redone_[i]) {
        kernels.normalise(plan_.variant, tile_, i, redone_[i], offset);
      } else if (mends_) {
        kernels.mend(plan_.variant, tile_, i, {mean_[i], rstd_[i]});
      }
    }
  }

  [[gnu::cold]] void measure_again() {
    const RescueKernels kernels = rescue_kernels(p_.dtype);
    for (std::int64_t i = 0; i < tile_.count; ++i) {
      is_redone_[i] = !is_in_range(rstd_[i]) || plan_.has_heavy_offset;
      if (!is_redone_[i]) continue;
      redone_[i] = measure_in_float64(kernels, i);
      mean_[i] = static_cast<float>(redone_[i].mean);
      rstd_[i] = static_cast<float>(redone_[i].rstd);
    }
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
      tile_.x = input(x_, column, plan_.packed_x);
      if (p_.z.data != nullptr) {
        tile_.z = input(patch(p_.z, Problem::of_z), column, plan_.packed_second);
      }
      if (plan_.kernels.gate != nullptr) plan_.kernels.gate(tile_);
      pass(column);
    }
  }

  /// The tile's groups in a tensor.
  template <class Void>
  [[nodiscard]] Patch<Void> patch(ops::Strided<Void> tensor, Problem::Tensor index) const {
    const std::int64_t size = index == Problem::of_y ? y_size_ : size_;
    return {offset_by(tensor.data, cursor_.offset(index) * size), cursor_.loop(0).stride[index],
            tensor.stride};
  }

  template <class Void>
  static Patch<Void> from_column(Patch<Void> whole, std::int64_t column, std::int64_t size) {
    return {offset_by(whole.data, column * whole.stride * size), whole.pitch, whole.stride};
  }

  [[nodiscard]] Patch<void> y_from(std::int64_t column) const {
    return from_column(patch(p_.y, Problem::of_y), column, y_size_);
  }

  [[nodiscard]] Patch<void> in_scratch(std::int64_t start) const {
    return {scratch_ + start, plan_.pitch, 1};
  }

  Rows<const void> input(Patch<const void> whole, std::int64_t column, std::int64_t packed) {
    const Patch<const void> from = from_column(whole, column, size_);
    if (from.stride == 1) return {from.data, from.pitch};
    copy_patch(from, in_scratch(packed), tile_.count, tile_.width, size_);
    return {scratch_ + packed, plan_.pitch};
  }

  void prepare_parameters(std::int64_t first_group, std::int64_t groups, std::int64_t column,
                          std::int64_t width) {
    const auto prepare = [&](ops::Strided<const void> parameter, DType dtype, float offset,
                             float* to) {
      if (parameter.data == nullptr) return;
      const std::int64_t size = element_size(dtype);
      const auto kernel = dtype == p_.dtype ? plan_.kernels.prepare : plan_.kernels.prepare_floats;
      for (std::int64_t group = 0; group < groups; ++group) {
        const std::int64_t start = (first_group + group) * p_.width + column;
        const void* from = offset_by(parameter.data, start * parameter.stride * size);
        if (parameter.stride != 1) {
          float* packed = scratch_ + plan_.packed_parameter;
          copy_patch({from, 0, parameter.stride}, {packed, 0, 1}, 1, width, size);
          from = packed;
        }
        // Adding -0 changes no bit, so the result is the same as from parameters as given.
        kernel(from, width, offset == 0 ? -0.0F : offset, to + group * plan_.pitch);
      }
    };
    prepare(p_.weight, p_.weight_dtype, plan_.has_heavy_offset ? 0 : p_.options.weight_offset,
            scratch_ + plan_.weight);
    prepare(p_.bias, p_.weight_dtype, 0, scratch_ + plan_.bias);
    prepare(p_.smooth, p_.smooth_dtype, 0, scratch_ + plan_.smooth);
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
  const NormPlan& plan_;
  float* scratch_;
  Cursor<Problem::tensors> cursor_;
  bool mends_;
  const std::int64_t size_ = element_size(p_.dtype);
  const std::int64_t y_size_ = element_size(p_.y_dtype);
  const double per_element_ = 1 / static_cast<double>(p_.width);
  NormTile tile_;
  Patch<const void> x_{};  // Or the sum, once that is written.
  const float* smooth_ = nullptr;
  bool first_pass_ = true;
  PerGroup<float> mean_{};
  PerGroup<float> rstd_{};
  PerGroup<bool> is_redone_{};
  PerGroup<Statistics> redone_;
};

bool writes_over_an_input(const Problem& p) {
  const void* y = p.y.data;
  return y == p.x.data || y == p.z.data || y == p.weight.data || y == p.bias.data;
}

}  // namespace

Status run_norm(const Problem& problem, const Context& context) {
  const Team team(context, problem.loops.size(), 1 + (grain - 1) / padded(problem.width));
  const NormPlan plan(problem, team.workers());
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
