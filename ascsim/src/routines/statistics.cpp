// The high-level calls on the rows of a matrix: sums and extremes, softmax, and the norms.

#include "routines/math.h"

namespace ascsim::detail {
namespace {

// Element k of each row, or else of each column.
Array slice(const Array& a, std::int64_t rows, bool each_row, std::int64_t k) {
  const std::int64_t columns = a.count / rows;
  return pick(a, each_row ? rows : columns,
              [&](std::int64_t i) { return each_row ? i * columns + k : k * columns + i; });
}

Array product_of(const Array& a, std::int64_t rows, bool each_row) {
  Array product = slice(a, rows, each_row, 0);
  for (std::int64_t k = 1; k < (each_row ? a.count / rows : rows); ++k) {
    product = product * slice(a, rows, each_row, k);
  }
  return product;
}

Array without_padding(const Array& a, Matrix shape) {
  if (a.count == shape.rows * shape.columns) return a;
  return pick(
      a, shape.rows * shape.columns,
      [=](std::int64_t i) { return i / shape.columns * shape.pitch + i % shape.columns; },
      Op::move);
}

Array for_every_row(const Array& row, std::int64_t rows) {
  return pick(row, rows * row.count, [&](std::int64_t i) { return i % row.count; }, Op::move);
}

}  // namespace

void fold_matrix(const HighLevel& high, Fold how, bool each_row, const Term& dst, const Term& src,
                 Matrix shape, bool spoils_src) {
  Routine routine(high);
  if (shape.rows == 0 || shape.columns == 0) return;
  routine.check_apart(dst, each_row ? shape.rows : shape.columns, src,
                      (shape.rows - 1) * shape.pitch + shape.columns);
  routine.ends_with_barrier = !high.is_one_call;
  const Array x = routine.load("src", src, shape);
  if (spoils_src) {
    routine.spoil(src, (shape.rows - 1) * shape.pitch + shape.columns);
  } else if (shape.columns * x.width() > vector_bytes) {
    routine.use_workspace(block_bytes);
  }
  if (how == Fold::product) return routine.store("dst", dst, product_of(x, shape.rows, each_row));
  const Reduction reduction = how == Fold::mean ? Reduction::sum : static_cast<Reduction>(how);
  const Array result = fold(high.careful ? widened(x) : x, reduction, shape.rows, each_row);
  const auto length = static_cast<double>(each_row ? shape.columns : shape.rows);
  routine.store("dst", dst, how == Fold::mean ? result * (1 / length) : result);
}

void softmax(const HighLevel& high, const Softmax& tensors, Matrix shape) {
  Routine routine(high);
  if (shape.rows == 0 || shape.columns == 0) return;
  const auto per_block = [](const Term& term) { return block_bytes / size_of(term.type); };
  const auto get = [&](const char* name, const Term& term) {
    return widened(routine.load(name, term, {shape.rows, 1, per_block(term)}));
  };
  const auto put = [&](const char* name, const Term& term, const Array& statistic) {
    if (term.tensor) routine.store(name, term, along_rows(statistic, per_block(term)));
  };
  if (routine.core.arch() == 2201) routine.core.flags.barrier(high.call, Pipe::v);
  const Matrix padded{shape.rows, shape.pitch, shape.pitch};
  const Array x = widened(routine.load("src", tensors.src, padded));
  routine.use_workspace(shape.columns * 4, shape.columns * 4);
  const bool continues = tensors.former_max.tensor.has_value();
  const Array former_max = continues ? get("inMax", tensors.former_max) : 0.0;
  const Array former_sum = continues ? get("inSum", tensors.former_sum) : 0.0;
  Array max = tensors.are_final ? former_max
                                : fold(without_padding(x, shape), Reduction::max, shape.rows, true);
  if (continues && !tensors.are_final) max = formula::max(max, former_max);
  const Array y = formula::exp(x - along_rows(max, shape.pitch));
  Array sum = tensors.are_final ? former_sum
                                : fold(without_padding(y, shape), Reduction::sum, shape.rows, true);
  if (continues && !tensors.are_final) {
    const Array rescale = formula::exp(former_max - max);
    sum = rescale * former_sum + sum;
    put("expMax", tensors.rescale, rescale);
  }
  put("max", tensors.max, max);
  put("sum", tensors.sum, sum);
  routine.store("dst", tensors.dst, tensors.divides ? y / along_rows(sum, shape.pitch) : y, padded);
}

void softmax_gradient(const HighLevel& high, const Term& dst, const Term& grad, const Term& y,
                      Matrix shape, bool only_sums) {
  Routine routine(high);
  if (shape.rows == 0 || shape.columns == 0) return;
  const Array slope = widened(routine.load("grad", grad, shape));
  const Array value = widened(routine.load("src", y, shape));
  routine.use_workspace(shape.columns * 4);
  const Array sum = fold(slope * value, Reduction::sum, shape.rows, true);
  if (only_sums) return routine.store("dst", dst, along_rows(sum, block_bytes / size_of(dst.type)));
  routine.store("dst", dst, (slope - along_rows(sum, shape.columns)) * value, shape);
}

void running_sums(const HighLevel& high, bool each_row, const Term& dst, const Term& last_row,
                  const Term& src, Matrix shape) {
  Routine routine(high);
  if (shape.rows == 0 || shape.columns == 0) return;
  const Array x = widened(routine.load("src", src, shape));
  routine.use_workspace(shape.columns * 4);
  const std::int64_t rows = shape.rows;
  const std::int64_t columns = shape.columns;
  Array sum = slice(x, rows, each_row, 0);
  Array all = sum;
  for (std::int64_t k = 1; k < (each_row ? columns : rows); ++k) {
    sum = sum + slice(x, rows, each_row, k);
    all.append(sum);
  }
  if (each_row) {
    all = pick(all, all.count, [=](std::int64_t i) { return i % columns * rows + i / columns; });
  }
  routine.store("dst", dst, all, shape);
  if (last_row.tensor) routine.store("lastRow", last_row, slice(all, rows, false, rows - 1));
}

void dequantize(const HighLevel& high, const Term& dst, const Term& src, const Term& scale,
                Matrix shape, std::int64_t dst_pitch) {
  Routine routine(high);
  if (shape.rows == 0 || shape.columns == 0) return;
  routine.check_apart(dst, (shape.rows - 1) * dst_pitch + shape.columns, src,
                      (shape.rows - 1) * shape.pitch + shape.columns);
  const Array x = cast(routine.load("src", src, shape), Type::f32);
  const Array factor = widened(routine.load("deqScale", scale, shape.columns));
  routine.use_workspace(shape.columns * 4);
  routine.store("dst", dst, x * (scale.tensor ? for_every_row(factor, shape.rows) : factor),
                {shape.rows, shape.columns, dst_pitch});
}

void normalize(const HighLevel& high, const Normalization& tensors, Matrix shape) {
  Routine routine(high);
  if (shape.rows == 0 || shape.columns == 0) return;
  const bool is_given = tensors.given_mean.tensor.has_value();
  const std::int64_t width = tensors.includes_padding ? shape.pitch : shape.columns;
  const auto row_means = [&](const Array& a) {
    return fold(without_padding(a, shape), Reduction::sum, shape.rows, true) *
           tensors.reciprocal.value_or(1.0 / static_cast<double>(shape.columns));
  };
  Array x = widened(routine.load("x", tensors.x, {shape.rows, width, shape.pitch}));
  routine.use_workspace(shape.columns * 4);
  Array mean = 0.0;
  if (tensors.centres) {
    mean = is_given ? routine.load("mean", tensors.given_mean, shape.rows) : row_means(x);
    x = x - along_rows(mean, width);
  }
  const Array variance =
      is_given ? routine.load("variance", tensors.given_variance, shape.rows) : row_means(x * x);
  const Array rstd = 1 / formula::sqrt(variance + tensors.epsilon);
  const auto weights = [&](const char* name, const Term& term) {
    return for_every_row(widened(routine.load(name, term, width)), shape.rows);
  };
  Array y = x * along_rows(rstd, width);
  if (tensors.gamma.tensor) y = y * weights("gamma", tensors.gamma);
  if (tensors.beta.tensor) y = y + weights("beta", tensors.beta);
  routine.store("mean", tensors.mean, mean);
  routine.store("variance", tensors.variance, variance);
  routine.store("rstd", tensors.rstd, rstd);
  routine.store("y", tensors.y, y, {shape.rows, width, shape.pitch});
}

void welford_update(const HighLevel& high, const Moments& to, const Moments& from, const Term& x,
                    std::int64_t count, std::int64_t length, double reciprocal) {
  Routine routine(high);
  const Array sample = widened(routine.load("x", x, count));
  const Array former = routine.load("mean", from.mean, count);
  const Array squares = routine.load("variance", from.squares, count);
  routine.use_workspace(count * 4);
  if (length > count) {
    routine.store("mean", to.mean, routine.load("mean", from.mean, length));
    routine.store("variance", to.squares, routine.load("variance", from.squares, length));
  }
  const Array deviation = sample - former;
  const Array mean = deviation * reciprocal + former;
  routine.store("variance", to.squares, deviation * (sample - mean) + squares);
  routine.store("mean", to.mean, mean);
}

void welford_finalize(const HighLevel& high, const Moments& to, const Moments& from,
                      const Samples& samples) {
  Routine routine(high);
  const std::int64_t count = samples.columns;
  if (count == 0) return;
  const Array means = routine.load("mean", from.mean, count);
  const Array squares = routine.load("variance", from.squares, count);
  const Array weights =
      samples.counts.tensor
          ? cast(routine.load("counts", samples.counts, count), Type::f32)
          : where(indices(routine, Type::f32, count) < static_cast<double>(samples.head),
                  typed(static_cast<double>(samples.head_count), Type::f32),
                  static_cast<double>(samples.tail_count));
  routine.use_workspace(count * 4);
  const Array mean = fold(means * weights * samples.mean_scale, Reduction::sum, 1, true);
  const Array deviation = means - along_rows(mean, count);
  const Array spread = (deviation * deviation * weights + squares) * samples.variance_scale;
  routine.store("variance", to.squares, fold(spread, Reduction::sum, 1, true));
  routine.store("mean", to.mean, mean);
}

}  // namespace ascsim::detail
