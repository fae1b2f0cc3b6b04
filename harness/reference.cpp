#include "harness/reference.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "harness/elements.h"

namespace fusedops::harness {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double tiny = 0x1p-126;
constexpr double least_float = 0x1p-149;
/// A subnormal quotient may be a step from its rounded value, as a chip's is.
constexpr double subnormal_error = 1.5 * least_float;

/// A value that a kernel made, with the truth and the distance allowed between them.
struct Comparison {
  DType dtype;
  double got;
  double exact;
  double allowed;
  bool may_be_zero = false;  ///< Because a factor of it may.
  bool may_be_nan = false;
};

double error_share(const Comparison& c) {
  if (c.may_be_nan && std::isnan(c.got)) return 0;
  if (std::isnan(c.exact) || std::isnan(c.got)) {
    return std::isnan(c.exact) && std::isnan(c.got) ? 0 : infinity;
  }
  if (c.got == c.exact) return 0;
  if (c.got == 0 && (c.may_be_zero || std::abs(c.exact) < tiny)) return 0;
  if (std::isinf(c.exact)) return infinity;
  if (std::isinf(c.got)) {
    return round_to(c.dtype, c.exact + std::copysign(c.allowed, c.got)) == c.got ? 0 : infinity;
  }
  return std::abs(c.got - c.exact) / c.allowed;
}

/// Keeps the worst comparison.
class Judge {
 public:
  void add(const Comparison& c, const char* tensor, std::int64_t row, std::int64_t column) {
    const bool wrong_zero =
        signed_zeros && c.got == 0 && c.exact == 0 && std::signbit(c.got) != std::signbit(c.exact);
    const double share = wrong_zero ? infinity : error_share(c);
    if (share <= verdict.error_share) return;
    verdict.error_share = share;
    if (share <= 1) return;
    verdict.failure = fmt::format("{} is {} at row {}, column {}; expected {} within {:.3g}",
                                  tensor, c.got, row, column, c.exact, c.allowed);
  }

  bool signed_zeros = false;
  Verdict verdict;
};

/// Calls `judge_row(judge, row)` for each row of `shape`, on all threads if there is much to do.
template <class JudgeRow>
Verdict judge_rows(const Dims& shape, JudgeRow judge_row) {
  const std::int64_t rows = row_count(shape);
  Verdict worst;
#pragma omp parallel if (rows * row_length(shape) > 100'000)
  {
    Judge judge;
#pragma omp for nowait
    for (std::int64_t row = 0; row < rows; ++row) judge_row(judge, row);
#pragma omp critical
    if (!(judge.verdict.error_share <= worst.error_share)) worst = judge.verdict;
  }
  return worst;
}

template <class Compare>
Verdict judge_binary(const ConstTensorView& a, const ConstTensorView& b, const ConstTensorView& y,
                     Compare compare) {
  return judge_rows(y.shape, [&](Judge& judge, std::int64_t row) {
    const Row in_a(a, y.shape, row);
    const Row in_b(b, y.shape, row);
    const Row out(y, y.shape, row);
    judge.signed_zeros = true;
    for (std::int64_t i = 0, n = row_length(y.shape); i < n; ++i) {
      judge.add(compare(in_a[i], in_b[i], out[i]), "y", row, i);
    }
  });
}

struct Factor {
  double value = 1;
  bool may_be_zero = false;
};

Factor gate_factor(Gate gate, double z) {
  const double value = (gate == Gate::silu ? z : 1) / (1 + std::exp(-z));
  return {value, z < -87 || std::abs(value) < tiny};
}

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

  [[nodiscard]] Comparison y(DType dtype, std::int64_t i, double got, double weight,
                             double bias) const {
    const double normalised = (in_.u[i] - exact_.mean) * rstd_;
    const double size = std::abs(normalised);
    const double lost = in_.lost[i] + (options_.is_rms_norm ? 0 : losses_.mean_size);
    // The normalised value may be subnormal, and so may its product with the weight.
    double error = 0x1p-18 * (size + k_) + least_float + 2 * (lost * rstd_ + size * drift_);
    if (is_noise_) error += size + std::sqrt(static_cast<double>(in_.u.size()));
    const double ungated = normalised * weight + bias;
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

class NormJudge {
 public:
  NormJudge(const LayerNormInputs& in, const LayerNormOutputs& out, const LayerNormOptions& options)
      : in_(in),
        out_(out),
        options_(options),
        width_(options.group_size > 0 ? options.group_size : row_length(in.x.shape)) {}

  void operator()(Judge& judge, std::int64_t row) const {
    for (std::int64_t start = 0; start < row_length(in_.x.shape); start += width_) {
      judge_group(judge, row, start);
    }
  }

 private:
  [[nodiscard]] GroupInput read_group(std::int64_t row, std::int64_t start) const {
    const Row x(in_.x, in_.x.shape, row);
    const Row z(in_.z.value_or(in_.x), in_.x.shape, row);
    GroupInput group{std::vector<double>(width_), std::vector<double>(width_),
                     std::vector<Factor>(width_), in_.z && !options_.norm_before_gate};
    for (std::int64_t i = 0; i < width_; ++i) {
      const Factor g = in_.z ? gate_factor(options_.gate, z[start + i]) : Factor{};
      group.u[i] = x[start + i];
      if (group.gate_first) {
        group.lost[i] = underflow_of(group.u[i], g);
        group.u[i] *= g.value;
      } else {
        group.last[i] = g;
      }
    }
    return group;
  }

  void judge_group(Judge& judge, std::int64_t row, std::int64_t start) const {
    const Dims& shape = in_.x.shape;
    const ExactGroup exact(read_group(row, start), options_);
    const auto statistic = [&](const TensorView& view) {
      return Row(view, view.shape, 0)[start / width_ * row_count(shape) + row];
    };
    if (out_.mean && !options_.is_rms_norm) {
      judge.add(exact.mean(statistic(*out_.mean)), "mean", row, start);
    }
    if (exact.is_undefined()) return;
    if (out_.rstd) judge.add(exact.rstd(statistic(*out_.rstd)), "rstd", row, start);

    const Row weights(in_.weight, shape, row);
    const Row biases(in_.bias.value_or(in_.weight), shape, row);
    const Row y(out_.y, shape, row);
    for (std::int64_t i = start; i < start + width_; ++i) {
      judge.add(exact.y(in_.x.dtype, i - start, y[i], weights[i] + options_.weight_offset,
                        in_.bias ? biases[i] : 0),
                "y", row, i);
    }
  }

  const LayerNormInputs& in_;
  const LayerNormOutputs& out_;
  const LayerNormOptions& options_;
  std::int64_t width_;
};

}  // namespace

Verdict judge_silu_mul(const ConstTensorView& x, const ConstTensorView& other,
                       const ConstTensorView& y) {
  return judge_binary(x, other, y, [dtype = y.dtype](double a, double b, double got) {
    const Factor silu = gate_factor(Gate::silu, a);
    double exact = silu.value * b;
    if (silu.may_be_zero && std::isinf(b) && std::isnan(got)) exact = got;  // 0 * inf
    double allowed = ulp(dtype, exact);
    if (dtype == DType::float32) allowed = std::max(allowed, 0x1p-21 * std::abs(exact));
    // Below 2^-126 floats are evenly spaced. A result there is rounded to that grid.
    if (dtype == DType::float32 && std::abs(exact) < tiny) allowed += 0.5 * least_float;
    if (std::abs(silu.value) < tiny) allowed += subnormal_error * std::abs(b);
    return Comparison{dtype, got, exact, allowed, silu.may_be_zero && std::isfinite(b)};
  });
}

Verdict judge_mul_no_nan(const ConstTensorView& x1, const ConstTensorView& x2,
                         const ConstTensorView& y) {
  return judge_binary(x1, x2, y, [dtype = y.dtype](double a, double b, double got) {
    return Comparison{dtype, got, b == 0 ? 0 : round_to(dtype, round_to(DType::float32, a * b)), 0};
  });
}

Verdict judge_layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                         const LayerNormOptions& options) {
  return judge_rows(in.x.shape, NormJudge(in, out, options));
}

}  // namespace fusedops::harness
