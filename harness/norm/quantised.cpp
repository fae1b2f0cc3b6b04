#include "harness/norm/quantised.h"

#include <algorithm>

namespace fusedops::harness {
namespace {

constexpr double scale_error = 0x1p-17;
/// As a share of the top.
constexpr double tie_distance = 0x1p-16;

/// Whether float32 cannot hold the value, if it is so many times as large.
bool overflows(double value, double factor) {
  return !std::isfinite(round_to(DType::float32, value * factor));
}

}  // namespace

void judge_quantised(Judge& judge, const ops::NormTensors& tensors, std::int64_t row,
                     std::vector<double> y, std::vector<double> lost) {
  const Dims& shape = tensors.y->shape;
  const DType type = tensors.y->dtype;
  const double top = ops::top_of(type);
  double peak = 0;
  double peak_lost = 0;
  bool must_be_nan = false;
  bool may_be_nan = false;
  for (std::int64_t i = 0; i < std::ssize(y); ++i) {
    const double smooth = tensors.smooth != nullptr ? Row(*tensors.smooth, shape, row)[i] : 1;
    for (const double factor : {1.0, smooth}) {
      y[i] *= factor;
      lost[i] = lost[i] * std::abs(factor) + (std::abs(y[i]) < tiny ? std::abs(y[i]) : 0);
      must_be_nan = must_be_nan || overflows(std::abs(y[i]) - lost[i], 1 - scale_error);
      may_be_nan = may_be_nan || overflows(y[i], 1 + scale_error);
    }
    peak = std::max(peak, std::abs(y[i]));
    peak_lost = std::max(peak_lost, lost[i]);
  }

  const double got = Row(*tensors.scale, tensors.scale->shape, row)[0];
  const double scale = must_be_nan ? std::nan("") : peak / top;
  const double allowed = scale * scale_error + peak_lost / top + (scale < tiny ? least_float : 0);
  judge.add({DType::float32, got, scale, peak == 0 ? 0 : allowed, false, may_be_nan}, "scale", row,
            0);
  // Where underflow may have taken much of the peak, q has no one value to be near.
  if (may_be_nan || must_be_nan || peak_lost > peak / 2) return;

  const double divisor = std::max(scale, tiny);
  const Row q(*tensors.y, shape, row);
  for (std::int64_t i = 0; i < std::ssize(y); ++i) {
    const double quotient = y[i] / divisor;
    const double step = ulp(type, quotient);
    const double underflow =
        lost[i] / divisor + (peak == 0 ? 0 : 2 * std::abs(quotient) * peak_lost / peak);
    // Beyond half a step, only a neighbour of a quotient that is so near a tie.
    const double beyond = std::min(tie_distance * top, step / 2) + underflow;
    const bool is_nearest = q[i] == round_to(type, quotient);
    judge.add({type, q[i], is_nearest ? q[i] : quotient, step / 2 + beyond}, "q", row, i);
  }
}

}  // namespace fusedops::harness
