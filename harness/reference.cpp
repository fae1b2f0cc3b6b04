#include "harness/reference.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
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
  void judge_group(Judge& judge, std::int64_t row, std::int64_t start) const {
    const Dims& shape = in_.x.shape;
    const bool gate_first = in_.z && !options_.norm_before_gate;
    const Row x(in_.x, shape, row);
    const Row z(in_.z.value_or(in_.x), shape, row);
    std::vector<Factor> g(width_);
    std::vector<double> u(width_);
    std::vector<double> lost(width_);  // What underflow may take from x * g.
    for (std::int64_t i = 0; i < width_; ++i) {
      if (in_.z) g[i] = gate_factor(options_.gate, z[start + i]);
      u[i] = x[start + i] * (gate_first ? g[i].value : 1);
      if (!gate_first || u[i] == 0 || !std::isfinite(u[i])) continue;
      lost[i] = g[i].may_be_zero ? std::abs(u[i]) : 0;
      if (std::abs(g[i].value) < tiny) lost[i] += subnormal_error * std::abs(x[start + i]);
      if (std::abs(u[i]) < tiny) lost[i] += subnormal_error;
    }
    const auto [mean, mean_size, variance] = statistics_of(u, options_.is_rms_norm);
    const Statistics losses = statistics_of(lost, true);
    const double rstd = 1 / std::sqrt(variance + options_.eps);
    const double k = options_.is_rms_norm ? 0 : 1 + (mean == 0 ? 0 : std::abs(mean) * rstd);
    // The share by which those losses can move the deviation.
    const double drift = losses.variance == 0 ? 0 : std::sqrt(losses.variance) * rstd;
    // Then the deviation is no more than the rounding of u, or of its mean, and may come out as 0.
    const bool is_noise = drift + (gate_first ? 0x1p-20 * k : 0) >= 0.5 || std::isinf(k);
    const bool may_be_nan = gate_first && !std::isfinite(mean_size);
    const auto add = [&](const char* name, std::int64_t column, DType dtype, double got,
                         double exact, double allowed) {
      judge.add({dtype, got, exact, allowed, false, may_be_nan}, name, row, column);
    };
    const auto add_statistic = [&](const char* name, const std::optional<TensorView>& view,
                                   double exact, double allowed) {
      if (!view) return;
      const double got = Row(*view, view->shape, 0)[start / width_ * row_count(shape) + row];
      add(name, start, DType::float32, got, exact, allowed + least_float);
    };
    if (!options_.is_rms_norm) {
      add_statistic("mean", out_.mean, mean, 0x1p-18 * mean_size + losses.mean_size);
    }
    if (is_noise && options_.eps == 0) return;
    add_statistic("rstd", out_.rstd, rstd,
                  is_noise ? infinity : (0x1p-18 * std::max(1.0, k) + 2 * drift) * rstd);

    const Row weights(in_.weight, shape, row);
    const Row biases(in_.bias.value_or(in_.weight), shape, row);
    const Row y(out_.y, shape, row);
    for (std::int64_t i = 0; i < width_; ++i) {
      const double weight = weights[start + i] + options_.weight_offset;
      const double bias = in_.bias ? biases[start + i] : 0;
      const double normalised = (u[i] - mean) * rstd;
      const double ungated = normalised * weight + bias;
      const double size = std::abs(normalised);
      // Of the normalised value, which may be subnormal, as may its product with the weight.
      double error = 0x1p-18 * (size + k) + least_float;
      error +=
          2 * ((lost[i] + (options_.is_rms_norm ? 0 : losses.mean_size)) * rstd + size * drift);
      if (is_noise) error += size + std::sqrt(static_cast<double>(width_));
      const double slack = error * std::abs(weight) + 0x1p-18 * std::abs(bias) + least_float;

      const Factor last = gate_first ? Factor{} : g[i];
      const double got = y[start + i];
      // An infinite gate on a value that may be zero, or have either sign.
      if (std::isinf(last.value) && std::abs(ungated) <= slack && !std::isfinite(got)) continue;
      const double exact = ungated * last.value;
      double allowed = ulp(in_.x.dtype, exact) + slack * std::abs(last.value);
      if (last.may_be_zero) allowed += std::abs(exact);
      if (std::abs(last.value) < tiny) allowed += subnormal_error * std::abs(ungated);
      if (std::abs(exact) < tiny) allowed += 0.5 * least_float;
      add("y", start + i, in_.x.dtype, got, exact, allowed);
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
