#pragma once

// What the families' references share: comparing a value with the truth, row by row.

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "fusedops/layer_norm_args.h"
#include "harness/elements.h"
#include "harness/reference.h"

namespace fusedops::harness {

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

inline double error_share(const Comparison& c) {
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

struct Factor {
  double value = 1;
  bool may_be_zero = false;
};

inline Factor gate_factor(Gate gate, double z) {
  const double value = (gate == Gate::silu ? z : 1) / (1 + std::exp(-z));
  return {value, z < -87 || std::abs(value) < tiny};
}

}  // namespace fusedops::harness
