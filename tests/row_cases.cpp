#include <fmt/core.h>

#include <algorithm>

#include "tests/cases.h"

namespace fusedops::tests {

using harness::Case;
using harness::Layout;
using harness::Values;

namespace {

constexpr bool shared = true;
constexpr RowCase added{.weight_offset = 1};
constexpr RowCase norm{.op = &ops::rms_norm_quant, .smooth = true};
constexpr RowCase gate{.op = &ops::silu_mul_quant, .smooth = true};

void add_options(std::vector<Case>& cases, bool has_float8) {
  for (unsigned bits = 0; bits < 64; ++bits) {
    const auto on = [bits](unsigned bit) { return (bits >> bit & 1U) != 0; };
    RowCase how{.op = &ops::rms_norm_quant,
                .residual = !on(5),
                .smooth = on(2),
                .float32_weight = on(0),
                .float32_smooth = on(3),
                .float8 = on(4),
                .weight_offset = on(1) ? 1.0F : 0.0F};
    if ((how.float32_smooth && !how.smooth) || (how.float8 && !has_float8)) continue;
    std::vector ops{how.op};
    if (bits < 4) ops.push_back(&ops::add_rms_norm);
    if (bits % 4 == 0 && how.residual) ops.push_back(&ops::silu_mul_quant);
    for (const core::Operator* op : ops) {
      how.op = op;
      for (const Layout& x : {Layout{{7, 100}}, Layout{{2, 2048}}}) {
        cases.push_back(row_case(fmt::format("options {:06b}", bits), how, x, x));
      }
    }
  }
}

void add_layouts(std::vector<Case>& cases, RowCase how) {
  const auto add = [&](const char* name, const Layout& x, const Layout& second, auto... outputs) {
    cases.push_back(row_case(name, how, x, second, outputs...));
  };
  // Around the widths at which a row is cut, and at which it is no longer held.
  for (const std::int64_t n : {1, 31, 33, 129, 576, 4100, 8192, 9000, 17408, 30001, 33280}) {
    const Layout x{{n > 1000 ? 2 : 9, n}};
    add("width", x, x);
  }
  add("rank 1", {{77}}, {{77}});
  add("no rows", {{0, 8}}, {{0, 8}});
  add("no columns", {{4, 0}}, {{4, 0}});
  add("narrow rows for threads", {{3001, 24}}, {{3001, 24}});
  add("rows of two repeats", {{300, 128}}, {{300, 128}});
  add("permuted rows", {{4, 6, 64}, {64, 256, 1}}, {{4, 6, 64}});
  add("one row for all", {{7, 90}}, {{7, 90}, {0, 1}});
  add("one value for each row", {{7, 90}, {1, 0}}, {{7, 90}});
  const Layout turned{{19, 150}, {1, 19}};
  const Layout apart{{19, 150}, {307, 2}, 1};
  add("rows apart", {{19, 150}}, {{19, 150}}, Layout{{}, {151, 1}, 3}, Layout{{}, {153, 1}},
      Layout{{}, {3, 1}});
  how.weight_stride = 2;
  add("all strided", turned, apart, turned, apart);
  const Layout wide{{2, 33001}, {1, 2}};
  add("wide and strided", wide, wide, wide, wide);
}

void add_aliases(std::vector<Case>& cases) {
  for (const Dims& shape : {Dims{37, 192}, Dims{3, 5120}, Dims{2, 35000}}) {
    const Layout left{shape, {2 * shape[1], 1}, 0, shared};
    const Layout right{shape, {2 * shape[1], 1}, shape[1], shared};
    for (const Values values : {Values::normal, Values::finite}) {
      for (Case c : {row_case("in place", added, left, right, left, right),
                     row_case("crosswise", added, left, right, right, left),
                     row_case("the sum in place", norm, left, right, {}, right)}) {
        c.values = values;
        cases.push_back(c);
      }
    }
  }
}

}  // namespace

Case row_case(std::string name, const RowCase& how, const Layout& x, const Layout& second,
              const std::optional<Layout>& out, const std::optional<Layout>& sum,
              const std::optional<Layout>& scale) {
  const core::Operator& op = *how.op;
  const std::int64_t n =
      std::max(x.shape[x.shape.rank() - 1], second.shape[second.shape.rank() - 1]);
  const auto column = [&](bool is_float32) {
    return Layout{.shape = {n},
                  .strides = {how.weight_stride},
                  .dtype = is_float32 ? std::optional(DType::float32) : std::nullopt};
  };
  const bool has_sum = how.residual || &op == &ops::add_rms_norm;
  Case c(op, {x});
  c.name = std::move(name);
  for (std::size_t slot = 1; slot < op.tensors.size(); ++slot) {
    const std::string_view tensor = op.tensors[slot].name;
    std::optional<Layout>& layout = c.tensors[slot];
    if (tensor == "other" || (tensor == "residual" && has_sum)) layout = second;
    if (tensor == "weight") layout = column(how.float32_weight);
    if (tensor == "smooth" && how.smooth) layout = column(how.float32_smooth);
    if (slot == op.inputs) layout = out;
    if (tensor == "sum_out" && has_sum) layout = sum;
    if (tensor == "scale") layout = scale;
  }
  if (&op != &ops::silu_mul_quant) c.options[op.index_of("weight_offset")] = how.weight_offset;
  if (how.float8 && &op != &ops::add_rms_norm) c.options[op.index_of("dtype")] = std::int64_t{1};
  return c;
}

std::vector<Case> row_cases(bool has_float8) {
  std::vector<Case> cases{row_case("a row against a column", gate, {{5, 1}}, {{70}}),
                          row_case("a column against planes", gate, {{2, 3, 70}}, {{3, 1}})};
  add_options(cases, has_float8);
  add_aliases(cases);
  for (RowCase how : {added, norm, gate}) {
    add_layouts(cases, how);
    for (const bool float8 : {false, has_float8}) {
      how.float8 = float8;
      for (const std::int64_t n : {1, 3, 100}) {
        const Layout x{{n > 3 ? 20 : 100, n}};
        cases.emplace_back(row_case("unusual values", how, x, x)).values =
            n == 3 ? Values::extreme : Values::finite;
      }
    }
  }
  return cases;
}

}  // namespace fusedops::tests
