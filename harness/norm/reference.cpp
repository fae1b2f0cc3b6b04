#include <algorithm>
#include <utility>
#include <vector>

#include "harness/judge.h"
#include "harness/norm/quantised.h"
#include "ops/norm/norm.h"

namespace fusedops::harness {
namespace {

struct Statistics {
  double mean = 0;
  double mean_size = 0;  ///< average(|u|)
  double variance = 0;
};

Statistics statistics_of(const std::vector<double>& u, bool about_zero) {
  const auto count = static_cast<double>(u.size());
  Statistics s;
  for (const double value : u) {
    s.mean += value;
    s.mean_size += std::abs(value);
  }
  s.mean = about_zero ? 0 : s.mean / count;
  s.mean_size /= count;
  if (!about_zero && std::isfinite(s.mean)) {  // So that equal values have their own mean.
    double error = 0;
    for (const double value : u) error += value - s.mean;
    s.mean += error / count;
  }
  for (const double value : u) s.variance += (value - s.mean) * (value - s.mean);
  s.variance /= count;
  return s;
}

/// One group's exact input to the norm.
struct GroupInput {
  std::vector<double> u;
  std::vector<double> lost;  ///< To underflow, at most.
  std::vector<Factor> last;  ///< The gate, if it comes last.
  bool gate_first = false;
};

/// What underflow may take from `x * g`.
double underflow_of(double x, Factor g) {
  const double size = std::abs(x * g.value);
  if (size == 0 || !std::isfinite(size)) return 0;
  return (g.may_be_zero ? size : 0) + (size < tiny ? subnormal_error : 0) +
         (std::abs(g.value) < tiny ? subnormal_error * std::abs(x) : 0);
}

/// The exact results of one group, and how far from them a kernel's may be.
class ExactGroup {
 public:
  ExactGroup(GroupInput input, const LayerNormOptions& options)
      : in_(std::move(input)),
        options_(options),
        exact_(statistics_of(in_.u, options.is_rms_norm)),
        losses_(statistics_of(in_.lost, true)),
        rstd_(1 / std::sqrt(exact_.variance + options.eps)),
        drift_(losses_.variance == 0 ? 0 : std::sqrt(losses_.variance) * rstd_) {
    if (!options.is_rms_norm) k_ = 1 + (exact_.mean == 0 ? 0 : std::abs(exact_.mean) * rstd_);
    is_noise_ = drift_ + (in_.gate_first ? 0x1p-20 * k_ : 0) >= 0.5 || std::isinf(k_);
  }

  /// Whether rstd and y may be those of 0 / 0.
  [[nodiscard]] bool is_undefined() const { return is_noise_ && options_.eps == 0; }

  [[nodiscard]] Comparison mean(double got) const {
    return compare(DType::float32, got, exact_.mean,
                   0x1p-18 * exact_.mean_size + losses_.mean_size + least_float);
  }

  [[nodiscard]] Comparison rstd(double got) const {
    const double share = 0x1p-18 * std::max(1.0, k_) + 2 * drift_;
    return compare(DType::float32, got, rstd_, is_noise_ ? infinity : share * rstd_ + least_float);
  }

  [[nodiscard]] double normalised(std::int64_t i) const { return (in_.u[i] - exact_.mean) * rstd_; }

  [[nodiscard]] Comparison y(DType dtype, std::int64_t i, double got, double weight,
                             double bias) const {
    const double size = std::abs(normalised(i));
    const double lost = in_.lost[i] + (options_.is_rms_norm ? 0 : losses_.mean_size);
    // The normalised value may be subnormal, and so may its product with the weight.
    double error = 0x1p-18 * (size + k_) + least_float + 2 * (lost * rstd_ + size * drift_);
    if (is_noise_) error += size + std::sqrt(static_cast<double>(in_.u.size()));
    const double ungated = normalised(i) * weight + bias;
    const double slack = error * std::abs(weight) + 0x1p-18 * std::abs(bias) + least_float;

    const Factor g = in_.last[i];
    // An infinite gate on a value that may be zero, or have either sign.
    const bool is_open = std::isinf(g.value) && std::abs(ungated) <= slack && !std::isfinite(got);
    const double exact = is_open ? got : ungated * g.value;
    const double allowed = ulp(dtype, exact) + slack * std::abs(g.value) + underflow_of(ungated, g);
    return compare(dtype, got, exact, allowed);
  }

 private:
  [[nodiscard]] Comparison compare(DType dtype, double got, double exact, double allowed) const {
    return {dtype, got, exact, allowed, false, in_.gate_first && !std::isfinite(exact_.mean_size)};
  }

  GroupInput in_;
  const LayerNormOptions& options_;
  Statistics exact_;
  Statistics losses_;
  double rstd_;
  double drift_;  // The share by which the losses can move the deviation.
  double k_ = 0;
  bool is_noise_;  // Whether the deviation is no more than the rounding of u, or of its mean.
};

std::int64_t width_of(const core::Call& call) {
  return ops::group_width(ops::norm_tensors(call).y->shape, ops::norm_options(call));
}

class NormJudge {
 public:
  explicit NormJudge(const core::Call& call)
      : t_(ops::norm_tensors(call)),
        shape_(t_.y->shape),
        options_(ops::norm_options(call)),
        width_(width_of(call)) {}

  void operator()(Judge& judge, std::int64_t row) const {
    for (std::int64_t start = 0; start < row_length(shape_); start += width_) {
      GroupInput input = read_group(row, start);
      if (t_.sum != nullptr) judge_sum(judge, row, input.u);
      if (t_.weight == nullptr) {
        judge_quantised(judge, t_, row, std::move(input.u), std::move(input.lost));
      } else {
        judge_group(judge, row, start, ExactGroup(std::move(input), options_));
      }
    }
  }

 private:
  /// A tensor that the call lacks must not be read.
  [[nodiscard]] Row row_of(const ConstTensorView* view, std::int64_t row) const {
    return {*(view != nullptr ? view : t_.x), shape_, row};
  }

  [[nodiscard]] GroupInput read_group(std::int64_t row, std::int64_t start) const {
    const Row x = row_of(t_.x, row);
    const Row z = row_of(t_.z, row);
    const Row residual = row_of(t_.residual, row);
    GroupInput group{std::vector<double>(width_), std::vector<double>(width_),
                     std::vector<Factor>(width_), t_.z != nullptr && !options_.norm_before_gate};
    for (std::int64_t i = 0; i < width_; ++i) {
      const Factor g = t_.z != nullptr ? gate_factor(options_.gate, z[start + i]) : Factor{};
      group.u[i] = x[start + i];
      if (t_.residual != nullptr) group.u[i] = round_to(t_.x->dtype, x[i] + residual[i]);
      if (group.gate_first) {
        group.lost[i] = underflow_of(group.u[i], g);
        group.u[i] *= g.value;
      } else {
        group.last[i] = g;
      }
    }
    return group;
  }

  void judge_sum(Judge& judge, std::int64_t row, const std::vector<double>& exact) const {
    const Row sum = row_of(t_.sum, row);
    for (std::int64_t i = 0; i < width_; ++i) {
      judge.add({t_.sum->dtype, sum[i], exact[i], 0}, "sum", row, i);
    }
  }

  void judge_group(Judge& judge, std::int64_t row, std::int64_t start,
                   const ExactGroup& exact) const {
    const auto statistic = [&](const ConstTensorView* view) {
      return Row(*view, view->shape, 0)[start / width_ * row_count(shape_) + row];
    };
    if (t_.mean != nullptr && !options_.is_rms_norm) {
      judge.add(exact.mean(statistic(t_.mean)), "mean", row, start);
    }
    if (exact.is_undefined()) return;
    if (t_.rstd != nullptr) judge.add(exact.rstd(statistic(t_.rstd)), "rstd", row, start);

    const Row weights = row_of(t_.weight, row);
    const Row biases = row_of(t_.bias, row);
    const Row y = row_of(t_.y, row);
    const auto weight = [&](std::int64_t i) { return weights[i] + options_.weight_offset; };
    if (t_.scale != nullptr) {
      std::vector<double> values(width_);
      std::vector<double> lost(width_);
      for (std::int64_t i = 0; i < width_; ++i) {
        values[i] = exact.normalised(i) * weight(i);
        lost[i] = std::abs(exact.normalised(i)) < tiny ? std::abs(values[i]) : 0;
      }
      return judge_quantised(judge, t_, row, std::move(values), std::move(lost));
    }
    for (std::int64_t i = start; i < start + width_; ++i) {
      judge.add(
          exact.y(t_.x->dtype, i - start, y[i], weight(i), t_.bias != nullptr ? biases[i] : 0), "y",
          row, i);
    }
  }

  ops::NormTensors t_;
  const Dims& shape_;
  LayerNormOptions options_;
  std::int64_t width_;
};

void adjust(const Case& c, std::size_t slot, Distribution& values) {
  const std::string_view name = c.op->tensors[slot].name;
  const bool every = c.values == Values::every;
  // A small x would make its product with a tiny gate subnormal, where the contract promises less.
  if (name == "x" && every) values.mean = 100;
  if (name == "weight" || name == "smooth") values = {.mean = 1, .deviation = 0.5};
  if (name == "bias") values = {.deviation = 0.5};
  if (name == "z" || name == "residual") values.every = every;
}

Dims usual_shape(const Case& c, std::size_t slot) {
  const std::string_view name = c.op->tensors[slot].name;
  const Dims x = c.shape();
  const bool is_row = name == "weight" || name == "bias" || name == "smooth";
  return is_row && x.rank() <= max_rank ? Dims{row_length(x)} : x;
}

}  // namespace

constexpr Reference norm_reference{
    [](const core::Call& before, const core::Call& after) {
      core::Call call = after;
      std::copy_n(before.tensors.begin(), call.op->inputs, call.tensors.begin());
      return judge_rows(call[call.op->inputs].shape, NormJudge(call));
    },
    // A group, at six doubles for an element.
    [](const core::Call& call) {
      return 6.0 * sizeof(double) * static_cast<double>(width_of(call));
    },
    adjust, usual_shape};

}  // namespace fusedops::harness
