// The high-level calls that move elements without computing on them.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "routines/array.h"
#include "vector/sort.h"

namespace ascsim::detail {
namespace {

std::int64_t elements_in(const Extents& shape) {
  return std::accumulate(shape.sizes.begin(), shape.sizes.begin() + shape.rank, std::int64_t{1},
                         std::multiplies());
}

// For each row, its columns by falling score. It takes a Sort32, and then merges of four lists.
std::vector<std::int64_t> ranking(Routine& routine, const Array& scores, std::int64_t columns,
                                  bool largest) {
  std::vector<std::int64_t> order(scores.count);
  std::iota(order.begin(), order.end(), 0);
  for (auto row = order.begin(); row != order.end(); row += columns) {
    sort_by_score(std::span(row, row + columns), [&](std::int64_t i) {
      return largest ? scores.exact_number(i) : -scores.exact_number(i);
    });
    for (std::int64_t run = records_per_repeat; run == records_per_repeat || run < 4 * columns;
         run *= 4) {
      routine.charge(Op::sort, scores.type,
                     round_up(columns, records_per_repeat) / records_per_repeat);
    }
  }
  return order;
}

// A score that was never written may belong anywhere in its row.
void taint_rows(Array& result, const Array& scores, std::int64_t rows) {
  const std::int64_t from = std::ssize(scores.unknown) / rows;
  const std::int64_t to = std::ssize(result.unknown) / rows;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (any_set(&scores.unknown[row * from], from)) {
      std::fill_n(&result.unknown[row * to], to, 0xFF);
    }
  }
}

}  // namespace

void check_rows(const Call& call, std::int64_t row_bytes, std::int64_t unit) {
  if (row_bytes % unit == 0) return;
  Core::enter(call).findings.report(call, {Kind::misaligned,
                                           {},
                                           fmt::format("has rows of {} bytes", row_bytes),
                                           fmt::format("pad them to a multiple of {}", unit)});
}

void broadcast(const HighLevel& high, const Term& dst, const Term& src,
               std::optional<int> only_axis, Extents to, Extents from) {
  Routine routine(high);
  if (only_axis && to.rank == 2 && elements_in(from) > 1) {
    const int kept = 1 - *only_axis;
    check_range(high.call, "srcShape on the other axis", from.sizes[kept], to.sizes[kept],
                to.sizes[kept]);
  }
  for (int axis = 0; axis < to.rank; ++axis) {
    if (from.sizes[axis] == to.sizes[axis] || from.sizes[axis] == 1) continue;
    routine.core.findings.stop(high.call,
                               {Kind::bad_parameter,
                                {},
                                fmt::format("axis {} has {} elements in src and {} in dst", axis,
                                            from.sizes[axis], to.sizes[axis]),
                                "give src one element on each axis where the shapes differ"});
  }
  const std::int64_t count = elements_in(to);
  if (count == 0) return;
  // With nothing to repeat, or one element that is read first, it changes nothing that it needs.
  const bool is_harmless = elements_in(from) == 1 || elements_in(from) == count;
  routine.check_apart(dst, count, src, elements_in(from),
                      is_harmless ? Severity::warning : Severity::error);
  const std::int64_t row_bytes = to.sizes[to.rank - 1] * size_of(dst.type);
  const bool is_aligned = row_bytes % block_bytes == 0 || elements_in(from) == 1;
  const bool repeats_rows = from.sizes[to.rank - 1] > 1 && elements_in(from) < count;
  if (repeats_rows && routine.core.arch() == 2201) check_rows(high.call, row_bytes, block_bytes);
  const auto source_of = [&](std::int64_t index) {
    std::int64_t source = 0;
    std::int64_t stride = 1;
    for (int axis = to.rank - 1; axis >= 0;
         index /= to.sizes[axis], stride *= from.sizes[axis], --axis) {
      if (from.sizes[axis] > 1) source += index % to.sizes[axis] * stride;
    }
    return source;
  };
  const Array source = routine.load("src", src, elements_in(from));
  if (from.sizes[to.rank - 1] == 1 && source.count > 1) routine.use_workspace(block_bytes);
  const bool gathers = !is_aligned && routine.core.arch() == 3510;
  routine.store("dst", dst, pick(source, count, source_of, gathers ? Op::gather : Op::rearrange));
}

void transpose(const HighLevel& high, const Term& dst, const Term& src, std::int64_t batch,
               std::int64_t rows, std::int64_t columns) {
  Routine routine(high);
  const Array source = routine.load("src", src, batch * rows * columns);
  routine.use_workspace(block_bytes);
  const std::int64_t plane = rows * columns;
  routine.store("dst", dst, pick(source, source.count, [&](std::int64_t i) {
                  return i / plane * plane + i % rows * columns + i % plane / rows;
                }));
}

void interleave(const Call& call, bool zips, std::int64_t count, const Term& dst0, const Term& dst1,
                const Term& src0, const Term& src1) {
  Routine routine({call});
  const bool has_two = src1.tensor.has_value();
  Array both = routine.load("src0", src0, has_two ? count : 2 * count);
  if (has_two) both.append(routine.load("src1", src1, count));
  for (const std::int64_t half : {0, 1}) {
    routine.store(half == 0 ? "dst0" : "dst1", half == 0 ? dst0 : dst1,
                  pick(both, count, [&](std::int64_t i) {
                    const std::int64_t at = half * count + i;
                    return zips ? at % 2 * count + at / 2 : 2 * i + half;
                  }));
  }
}

void sort_fully(const HighLevel& high, const Term& dst, const Term& scores, const Term& indices,
                std::int64_t count) {
  Routine routine(high);
  if (count == 0) return;
  const Array values = routine.load("concat", scores, count);
  const Array names = routine.load("index", indices, count);
  if (count > records_per_repeat) routine.spoil({Type::u64, *high.work}, count);
  Array records(&routine, dst.type, count * record_bytes / values.width());
  std::int64_t at = 0;
  for (const std::int64_t from : ranking(routine, values, count, true)) {
    records.copy_element(at / values.width(), values, from);
    std::copy_n(&names.bytes[4 * from], 4, &records.bytes[at + 4]);
    std::copy_n(&names.unknown[4 * from], 4, &records.unknown[at + 4]);
    at += record_bytes;
  }
  taint_rows(records, values, 1);
  routine.store("dst", dst, records);
}

void top_k(const HighLevel& high, const Ranking& tensors, Matrix shape) {
  const auto& [values, places, src, given, k_given, largest, is_small] = tensors;
  const std::int64_t k = k_given;
  Routine routine(high);
  check_range(high.call, "k", k, 1, shape.columns);
  if (shape.rows < 1 || k < 1 || k > shape.columns) return;
  check_rows(high.call, shape.pitch * size_of(src.type),
             std::int64_t{records_per_repeat} * size_of(src.type));
  routine.check_apart(values, shape.rows * k, src, shape.rows * shape.pitch);
  const Array scores = routine.load("src", src, shape);
  const Array names =
      given.tensor
          ? routine.load("srcIndex", given, {shape.rows, shape.columns, is_small ? shape.pitch : 0})
          : indices(routine, Type::i32, shape.columns);
  routine.use_workspace(shape.pitch * record_bytes);
  const std::vector<std::int64_t> order = ranking(routine, scores, shape.columns, largest);
  const auto put = [&](const char* name, const Term& term, const Array& all) {
    Array best = pick(
        all, shape.rows * k,
        [&](std::int64_t i) { return order[i / k * shape.columns + i % k] % all.count; },
        Op::compress);
    taint_rows(best, scores, shape.rows);
    routine.store(name, term, best,
                  {shape.rows, k, tensors.is_small ? k : round_up(k, block_bytes / all.width())});
  };
  put("dstValue", values, scores);
  put("dstIndex", places, names);
}

}  // namespace ascsim::detail
