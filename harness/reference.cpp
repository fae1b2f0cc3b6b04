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

/// A value that a kernel made, with the truth and the distance allowed between them.
struct Comparison {
  DType dtype;
  double got;
  double exact;
  double allowed;
  bool may_be_zero = false;  ///< Because a factor of it may.
};

double error_share(const Comparison& c) {
  if (std::isnan(c.exact) || std::isnan(c.got)) {
    return std::isnan(c.exact) && std::isnan(c.got) ? 0 : infinity;
  }
  if (c.got == c.exact) return 0;
  if (c.got == 0 && (c.may_be_zero || std::abs(c.exact) < tiny)) return 0;
  if (std::isinf(c.exact)) return infinity;
  if (std::isinf(c.got)) {
    return round_to(c.dtype, c.exact + std::copysign(c.allowed, c.exact)) == c.got ? 0 : infinity;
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
    const bool gate_last = options_.norm_before_gate;
    const Row x(in_.x, shape, row);
    const Row z(in_.z.value_or(in_.x), shape, row);
    std::vector<Factor> g(width_);
    std::vector<double> u(width_);
    for (std::int64_t i = 0; i < width_; ++i) {
      if (in_.z) g[i] = gate_factor(options_.gate, z[start + i]);
      u[i] = x[start + i] * (gate_last ? 1 : g[i].value);
    }
    const auto [mean, mean_size, variance] = statistics_of(u, options_.is_rms_norm);
    // The contract's two provisos. A NaN passes both, and must come out as one.
    if (variance + options_.eps < 0x1p-100) return;
    if (variance * static_cast<double>(width_) > std::numeric_limits<float>::max()) return;

    const double rstd = 1 / std::sqrt(variance + options_.eps);
    const double k = options_.is_rms_norm ? 0 : 1 + std::abs(mean) * rstd;
    const auto judge_statistic = [&](const char* name, const std::optional<TensorView>& view,
                                     double exact, double allowed) {
      if (!view) return;
      const std::int64_t index = start / width_ * row_count(shape) + row;
      const double got = Row(*view, view->shape, 0)[index];
      judge.add({DType::float32, got, exact, allowed + least_float}, name, row, start);
    };
    judge_statistic("rstd", out_.rstd, rstd, 0x1p-18 * std::max(1.0, k) * rstd);
    if (!options_.is_rms_norm) judge_statistic("mean", out_.mean, mean, 0x1p-18 * mean_size);

    const Row weights(in_.weight, shape, row);
    const Row biases(in_.bias.value_or(in_.weight), shape, row);
    const Row y(out_.y, shape, row);
    for (std::int64_t i = 0; i < width_; ++i) {
      const double weight = weights[start + i] + options_.weight_offset;
      const double bias = in_.bias ? biases[start + i] : 0;
      const double last = gate_last ? g[i].value : 1;
      const double exact = ((u[i] - mean) * rstd * weight + bias) * last;
      const double s =
          ((std::abs(u[i] - mean) * rstd + k) * std::abs(weight) + std::abs(bias)) * std::abs(last);
      double allowed = ulp(in_.x.dtype, exact) + 0x1p-18 * s;
      allowed += least_float * std::abs(weight * last);  // (u - mean) * rstd may be subnormal.
      if (g[i].may_be_zero) allowed += std::abs(gate_last ? exact : u[i] * rstd * weight);
      judge.add({in_.x.dtype, y[start + i], exact, allowed}, "y", row, start + i);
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
    // Below 2^-126 floats are evenly spaced. A result there is rounded to that grid, and a factor
    // may be a step from its rounded value, as a chip's division is.
    if (dtype == DType::float32 && std::abs(exact) < tiny) allowed += 0.5 * least_float;
    if (std::abs(silu.value) < tiny) allowed += 1.5 * least_float * std::abs(b);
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
