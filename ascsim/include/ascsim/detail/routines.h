// The library's side of the high-level calls, which it builds from the basic ones.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "ascsim/detail/vector.h"

namespace ascsim::detail {

// Reports a row that does not fill whole units of so many bytes.
ASCSIM_API void check_rows(const Call& call, std::int64_t row_bytes, std::int64_t unit);

// What every such call has. Without `work`, 2201 uses the UB that the TPipe has left.
struct HighLevel {
  Call call;
  const Local* work = nullptr;
  bool careful = false;      // Its more accurate algorithm has been chosen.
  bool is_one_call = false;  // On 2201 it is a single basic call, with no barrier after it.
};

// A tensor, or without one a scalar.
struct Term {
  Type type = Type::other;
  std::optional<Local> tensor{};
  std::uint64_t scalar = 0;
};

// clang-format off
enum class Function : std::uint8_t {
  exp, log, log2, log10, power,
  sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, hypot,
  floor, ceil, rint, trunc, frac, sign, fmod, at_least, at_most, clamp, fma, where,
  is_nan, is_inf, is_finite, logical_and, logical_or, logical_xor, logical_not,
  bit_and, bit_or, bit_xor, bit_not,
  gelu, faster_gelu, swish, swiglu, geglu, reglu, quantize, progression,
};
// clang-format on

ASCSIM_API void apply_function(const HighLevel& high, Function function, std::int64_t count,
                               const Term& dst, std::initializer_list<Term> arguments);

// Rows are `pitch` elements apart.
struct Matrix {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t pitch;
};

constexpr int most_dimensions = 9;
struct Extents {
  int rank = 0;
  std::array<std::int64_t, most_dimensions> sizes{};
};

// With an `axis`, only that one may grow.
ASCSIM_API void broadcast(const HighLevel& high, const Term& dst, const Term& src,
                          std::optional<int> axis, Extents to, Extents from);
// Swaps the rows and columns of each of `batch` matrices.
ASCSIM_API void transpose(const HighLevel& high, const Term& dst, const Term& src,
                          std::int64_t batch, std::int64_t rows, std::int64_t columns);
// Zips two sources of `count` elements each into two results, or the reverse. One source may hold
// both.
ASCSIM_API void interleave(const Call& call, bool zips, std::int64_t count, const Term& dst0,
                           const Term& dst1, const Term& src0, const Term& src1);

// Through the UB that the TPipe has left.
ASCSIM_API void fill_global(const Call& call, Global dst, std::int64_t bytes, std::uint64_t value,
                            int width, bool ends_with_barrier);

enum class Fold : std::uint8_t { sum, max, min, mean, product };
// To one element for each row, or else for each column.
ASCSIM_API void fold_matrix(const HighLevel& high, Fold fold, bool each_row, const Term& dst,
                            const Term& src, Matrix shape, bool spoils_src);

ASCSIM_API void sort_fully(const HighLevel& high, const Term& dst, const Term& scores,
                           const Term& indices, std::int64_t count);
struct Ranking {
  Term values, places, src;
  Term indices;  // Without them, an element's index is its column.
  std::int64_t k;
  bool largest;
  // In the mode for short rows each has indices of its own, and results are not padded to blocks.
  bool is_small;
};
ASCSIM_API void top_k(const HighLevel& high, const Ranking& tensors, Matrix shape);

// Statistics fill a block for each row. A Term without a tensor is one that the call lacks.
struct Softmax {
  Term dst, src;
  Term sum{}, max{};
  Term former_sum{}, former_max{};  // Of the tiles before, or with `are_final` of the whole row.
  Term rescale{};                   // exp(former_max - max)
  bool divides = true;
  bool are_final = false;
};
ASCSIM_API void softmax(const HighLevel& high, const Softmax& tensors, Matrix shape);
// (grad - sum) * y, or only the sum of grad * y over each row.
ASCSIM_API void softmax_gradient(const HighLevel& high, const Term& dst, const Term& grad,
                                 const Term& y, Matrix shape, bool only_sums);

// Along each row, or else down each column.
ASCSIM_API void running_sums(const HighLevel& high, bool each_row, const Term& dst,
                             const Term& last_row, const Term& src, Matrix shape);
// By one scale, or by one for each column.
ASCSIM_API void dequantize(const HighLevel& high, const Term& dst, const Term& src,
                           const Term& scale, Matrix shape, std::int64_t dst_pitch);

// y = (x - mean) * rstd * gamma + beta, over each row. Statistics are one element for each.
struct Normalization {
  Term y, x, gamma, beta;
  double epsilon;
  bool centres = true;
  Term given_mean{}, given_variance{};
  Term mean{}, variance{}, rstd{};
  std::optional<double> reciprocal{};  // Of a row's length, where the tiling gives it.
  bool includes_padding = false;       // In y, but not in the statistics.
};
ASCSIM_API void normalize(const HighLevel& high, const Normalization& tensors, Matrix shape);

// Running means and sums of squared deviations, one for each column.
struct Moments {
  Term mean, squares;
};
// Updates the first `count` of `length` columns, and copies the rest.
ASCSIM_API void welford_update(const HighLevel& high, const Moments& to, const Moments& from,
                               const Term& x, std::int64_t count, std::int64_t length,
                               double reciprocal);
// The first `head` columns have had `head_count` samples each and the rest `tail_count`, unless
// there are `counts`.
struct Samples {
  std::int64_t columns, head, head_count, tail_count;
  Term counts;
  double mean_scale, variance_scale;
};
ASCSIM_API void welford_finalize(const HighLevel& high, const Moments& to, const Moments& from,
                                 const Samples& samples);

}  // namespace ascsim::detail
