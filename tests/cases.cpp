#include "tests/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "harness/model_cases.h"

namespace fusedops::tests {

using harness::Case;
using harness::Layout;
using harness::Values;

namespace {

constexpr bool shared = true;
const NormCase rms{.options = {.is_rms_norm = true}};
const NormCase with_bias{.bias = true};

NormCase grouped(std::int64_t size, bool norm_before_gate = true) {
  return {.options = {.group_size = size, .norm_before_gate = norm_before_gate}, .bias = true};
}

std::vector<Case> for_every_gate(const std::vector<Case>& layouts, Values values) {
  std::vector<Case> cases;
  for (Case c : layouts) {
    for (const core::Operator* op : all_gates()) {
      c = as_gate(c, *op, /*variant=*/cases.size() / all_gates().size());
      c.values = values;
      cases.push_back(c);
    }
  }
  return cases;
}

void append(std::vector<Case>& to, const std::vector<Case>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

Case gate_case(std::string name, const Layout& a, const Layout& b,
               const std::optional<Layout>& out) {
  Case c(ops::silu_mul, {a, b, out});
  c.name = std::move(name);
  return c;
}

Case as_gate(Case c, const core::Operator& op, std::size_t variant) {
  c.op = &op;
  c.options = core::Call(op).options;
  if (variant % 2 == 0) return c;
  if (&op == &ops::gelu_mul) c.options[0] = std::int64_t{1};
  if (&op == &ops::clipped_silu_mul) c.options = {2.5F, 1.702F, 1.0F};
  return c;
}

Case norm_case(std::string name, const NormCase& how, const Layout& x,
               const std::optional<Layout>& z, const std::optional<Layout>& out) {
  Layout weight{{x.shape[x.shape.rank() - 1]}, {how.weight_stride}};
  if (how.float32_weight) weight.dtype = DType::float32;
  const Layout statistic{.strides = {how.stats_stride}};
  Case c(ops::layer_norm_fwd, {x, weight, how.bias ? std::optional(weight) : std::nullopt, z, out,
                               statistic, statistic});
  c.name = std::move(name);
  c.options = ops::norm_call({}, {}, how.options).options;
  return c;
}

std::vector<const core::Operator*> all_gates() {
  std::vector<const core::Operator*> gates(ops::all.begin(), ops::all.end());
  std::erase_if(gates, [](const core::Operator* op) { return op->family != core::Family::gate; });
  return gates;
}

std::vector<Case> elementwise_cases() {
  const Layout left{{37, 300}, {600, 1}, 0, shared};
  const Layout right{{37, 300}, {600, 1}, 300, shared};
  const Layout even{{500}, {2}, 0, shared};
  const Layout odd{{500}, {2}, 1, shared};
  std::vector<Case> layouts{
      gate_case("rank 0", {}, {}),
      gate_case("empty", {{0, 5}}, {{5}}),
      gate_case("empty by broadcast", {{3, 1}}, {{0}}),
      gate_case("rank 8", {{2, 1, 3, 1, 2, 1, 3, 5}}, {{1, 3, 1, 2, 1, 2, 1, 5}}),
      gate_case("enough for threads", {{101, 1009}}, {{101, 1009}}),
      gate_case("scalar second", {{9, 333}}, {}),
      gate_case("scalar first", {}, {{9, 333}}),
      gate_case("two repeated scalars", {{700}, {0}}, {{700}, {0}}),
      gate_case("row", {{131, 701}}, {{701}}),
      gate_case("row first", {{701}}, {{13, 701}}),
      gate_case("column", {{131, 701}}, {{131, 1}}),
      gate_case("column first", {{13, 1}}, {{13, 701}}),
      gate_case("outer product", {{57, 1}}, {{1, 190}}),
      gate_case("middle axis", {{300, 2, 3}}, {{300, 1, 3}}),
      gate_case("short rows for threads", {{30011, 3}}, {{3}}),
      gate_case("short column for threads", {{30011, 3}}, {{30011, 1}}),
      gate_case("small planes", {{50, 3, 4, 5}}, {{3, 1, 5}}),
      gate_case("many small planes", {{9, 9, 9, 9, 9}}, {{9, 1, 9, 1, 9}}),
      gate_case("row times column", {{5000, 1}}, {{7}}),
      gate_case("rows wider than any buffer", {{3, 50021}}, {{3, 1}}),
      gate_case("one row wider than any buffer", {{3, 50021}}, {{50021}}),
      gate_case("strided short row", {{900, 5}}, {{5}, {3}}),
      gate_case("sliced column", {{900, 3}}, {{900, 1}, {4, 1}}),
      gate_case("transposed input", {{70, 130}, {1, 70}}, {{70, 130}}),
      gate_case("transposed output", {{70, 130}}, {{130}}, Layout{{70, 130}, {1, 70}}),
      gate_case("all strided", {{3000}, {3}}, {{3000}, {2}}, Layout{{3000}, {5}}),
      gate_case("overlapping windows", {{40, 200}, {1, 1}}, {{200}}),
      gate_case("interleaved output axes", {{3, 2}}, {{2}}, Layout{{3, 2}, {2, 3}}),
      gate_case("interleaved halves", even, odd),
      gate_case("interleaved rows", {{3, 5, 101}, {1200, 210, 2}}, {{5, 101}, {203, 2}, 1}),
      gate_case("long interleaved rows", {{2, 9001}, {18010, 2}}, {{2, 9001}, {18010, 2}, 1}),
      gate_case("packed halves", left, right),
      gate_case("into the first half", left, right, left),
      gate_case("into the second half", left, right, right),
      gate_case("into the other half", left, {{300}}, right),
      gate_case("all the same tensor", left, left, left),
      gate_case("even into odd", even, even, odd),
      gate_case("strided in place", even, odd, even),
  };
  for (const std::int64_t n : {2, 3, 4, 5, 6, 7, 8, 9, 15, 17, 33, 127, 128, 129}) {
    layouts.push_back(gate_case("short row", {{401, n}}, {{n}}));
    layouts.push_back(gate_case("short column", {{401, n}}, {{401, 1}}));
    layouts.push_back(gate_case("short slices", {{61, n}, {n + 3, 1}}, {{61, n}, {2 * n, 1}, 1},
                                Layout{{61, n}, {n + 1, 1}}));
  }
  std::vector<Case> cases = for_every_gate(layouts, Values::normal);
  append(cases, for_every_gate(layouts, Values::extreme));
  return cases;
}

std::vector<Case> norm_option_cases() {
  std::vector<Case> cases;
  for (unsigned bits = 0; bits < 256; ++bits) {
    const auto on = [bits](unsigned bit) { return (bits >> bit & 1U) != 0; };
    const auto add = [&](std::int64_t rows, std::int64_t group) {
      const NormCase how{.options = {.group_size = on(0) ? group : -1,
                                     .norm_before_gate = on(1),
                                     .is_rms_norm = on(2),
                                     .gate = on(3) ? Gate::sigmoid : Gate::silu,
                                     .weight_offset = on(4) ? 1.0F : 0.0F},
                         .bias = on(5),
                         .float32_weight = on(6)};
      const Layout x{{rows, 3 * group}};
      cases.push_back(norm_case(fmt::format("options {:08b}", bits), how, x,
                                on(7) ? std::optional(x) : std::nullopt));
    };
    add(5, 100);
    add(2, 320);  // A whole number of 16-byte vectors in every type.
    // Too wide for any on-chip buffer. This quarter of the cases still has every two options'
    // values.
    if (std::popcount(bits & 0x0FU) % 2 == 0 && std::popcount(bits & 0xF0U) % 2 == 0) add(1, 17001);
  }
  return cases;
}

std::vector<Case> norm_layout_cases() {
  const Layout left{{37, 192}, {384, 1}, 0, shared};
  const Layout right{{37, 192}, {384, 1}, 192, shared};
  const Layout wide{{3, 40003}};
  const Layout wide_in_place{{2, 35000}, {}, 0, shared};
  const Layout strided{{19, 150}, {1, 19}};
  const Layout rank8{{2, 1, 3, 2, 1, 2, 3, 20}, {2000, 0, 600, 290, 7, 140, 45, 1}};
  const NormCase all_strided{
      .options = {.group_size = 50}, .bias = true, .weight_stride = 3, .stats_stride = 2};
  std::vector<Case> cases{
      norm_case("rank 1", with_bias, {{77}}, Layout{{77}}),
      norm_case("no rows", with_bias, {{0, 8}}),
      norm_case("no columns", with_bias, {{4, 0}}),
      norm_case("rank 8", grouped(10), rank8, Layout{rank8.shape}),
      norm_case("eps 0", {.options = {.eps = 0}}, {{5, 64}}),
      norm_case("eps beyond float32", {.options = {.eps = 1e60}}, {{5, 64}}),
      norm_case("group size 0", grouped(0), {{5, 96}}),
      norm_case("groups of one", grouped(1), {{3, 70}}, Layout{{3, 70}}),
      norm_case("narrow rows for threads", rms, {{1009, 128}}, Layout{{1009, 128}}),
      norm_case("tiny rows for threads", with_bias, {{5003, 3}}),
      norm_case("groups of one row for threads", grouped(512, false), {{65536}}, Layout{{65536}}),
      norm_case("very many groups", grouped(8), {{3, 24000}}, Layout{{3, 24000}}),
      norm_case("wider than any cache", with_bias, {{1, 300007}}),
      norm_case("wide, gate last", rms, wide, wide),
      norm_case("wide, gate first", grouped(-1, false), wide, wide),
      norm_case("wide groups of whole vectors", grouped(17024), {{2, 34048}}),
      norm_case("wide groups", grouped(17000), {{2, 34000}}),
      norm_case("wide and strided", {.weight_stride = 2}, {{2, 20011}, {1, 2}}, {},
                Layout{{2, 20011}, {1, 3}}),
      norm_case("wide in place", grouped(-1, false), wide_in_place, Layout{{2, 35000}},
                wide_in_place),
      norm_case("packed halves", rms, left, right),
      norm_case("into x", with_bias, left, right, left),
      norm_case("into z", with_bias, left, right, right),
      norm_case("into z, gate first", grouped(64, false), left, right, right),
      norm_case("all strided", all_strided, strided, Layout{{19, 150}, {301, 2}}, strided),
      norm_case("one weight for all", {.bias = true, .weight_stride = 0}, {{7, 90}}),
      norm_case("one row of x for all", rms, {{7, 90}, {0, 1}}, Layout{{7, 90}}),
      norm_case("one z for each row", rms, {{7, 90}}, Layout{{7, 90}, {1, 0}}),
      norm_case("one x for each row", with_bias, {{700, 5}, {1, 0}}, Layout{{700, 5}, {0, 0}}),
      norm_case("wide, with one z and one weight", {.bias = true, .weight_stride = 0}, wide,
                Layout{wide.shape, {1, 0}}),
      norm_case("overlapping rows", with_bias, {{50, 40}, {3, 1}}),
      norm_case("permuted rows", with_bias, {{4, 6, 64}, {64, 256, 1}}),
  };
  for (const Values values : {Values::shifted, Values::finite, Values::extreme}) {
    for (const std::int64_t n : {1, 2, 3, 100, 5000}) {
      if (values == Values::extreme && n > 3) break;  // Every group would hold a NaN.
      const Layout x{
          {std::min<std::int64_t>(5000 / n + 1, values == Values::shifted ? 5000 : 70), n}};
      for (const NormCase& how : {rms, with_bias, grouped(-1, false)}) {
        cases.push_back(norm_case("unusual values", how, x,
                                  values == Values::shifted || !how.options.norm_before_gate
                                      ? std::optional(x)
                                      : std::nullopt));
        cases.back().values = values;
      }
    }
  }
  return cases;
}

std::vector<Case> edge_cases() {
  std::vector<Case> cases;
  for (std::int64_t n = 1; n <= 200; ++n) {
    for (const std::int64_t shift : {std::int64_t{0}, 1 + n % 31}) {
      const std::string name = fmt::format("shifted by {}", shift);
      append(cases, for_every_gate({gate_case(name, {{n}, {}, shift}, {{n}, {}, 2 * shift},
                                              Layout{{n}, {}, 3 * shift})},
                                   Values::normal));
      const Layout rows{{3, n}, {n + shift, 1}, shift};
      cases.push_back(norm_case(name, n % 2 == 0 ? rms : with_bias, rows, rows, rows));
      cases.push_back(norm_case(name, grouped(-1, false), rows, rows, rows));
    }
  }
  return cases;
}

std::vector<Case> sweep_cases() {
  const Layout all{{1 << 21}};
  std::vector<Case> cases = for_every_gate({gate_case("sweep", all, all)}, Values::every);
  for (const Layout& x : {Layout{{1 << 16, 1}}, Layout{{1 << 15, 64}}}) {
    for (const Gate gate : {Gate::silu, Gate::sigmoid}) {
      for (const bool last : {true, false}) {
        const NormCase how{
            .options = {.norm_before_gate = last, .is_rms_norm = true, .gate = gate}};
        cases.emplace_back(norm_case("sweep", how, x, x)).values = Values::every;
      }
    }
  }
  return cases;
}

std::vector<Case> norm_batch_cases() {
  const Layout x{{1100, 1024}};
  std::vector<Case> cases;
  for (const bool is_rms : {true, false}) {
    NormCase how = is_rms ? rms : with_bias;
    cases.push_back(norm_case("no gate", how, x));
    cases.push_back(norm_case("gate last", how, x, x));
    how.options.norm_before_gate = false;
    cases.push_back(norm_case("gate first", how, x, x));
  }
  return cases;
}

std::vector<Case> state_cases() {
  std::vector<Case> cases;
  for (const Case& model : harness::sequence_cases(1)) {
    for (const std::vector<std::int64_t>& lengths : {std::vector<std::int64_t>{1, 0, 19}, {1, 1}}) {
      cases.push_back(harness::as_packed(model, lengths));
      harness::transpose(cases.emplace_back(cases.back()), "state");
    }
  }
  return cases;
}

std::vector<Case> large_cases(DType dtype) {
  const std::int64_t rows = 13'000 / element_size(dtype);  // Of about 1000 elements: 13 MB.
  const Layout heads{{6 * rows, 128}};
  std::vector<Case> cases{
      gate_case("misaligned", {{rows * 701}}, {{rows * 701}}, Layout{{rows * 701}, {}, 3}),
      gate_case("ragged rows", {{rows, 1001}}, {{1001}}),
      gate_case("short ragged rows", {{5 * rows, 201}}, {{5 * rows, 1}}),
      gate_case("tiny rows", {{rows * 301, 3}}, {{rows * 301, 1}}),
      norm_case("aligned", rms, heads, heads),
      norm_case("aligned to 16 bytes", rms, {{rows, 1024}}, {},
                Layout{{rows, 1024}, {}, 16 / element_size(dtype)}),
      norm_case("misaligned", rms, {{rows, 1024}}, {}, Layout{{rows, 1024}, {1025, 1}}),
      norm_case("a part of a block", rms, {{7 * rows, 160}}),
  };
  for (std::size_t i = 1; i < 4; ++i) cases[i].op = &ops::mul_no_nan;
  return cases;
}

}  // namespace fusedops::tests
