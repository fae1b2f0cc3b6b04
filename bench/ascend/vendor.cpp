// Our modelled times beside those that cann-bench measured of CANN's own SwiGlu and RmsNorm.

#include <fmt/format.h>

#include <array>

#include "bench/ascend/tables.h"
#include "core/text.h"
#include "ops/operators.h"

namespace fusedops::bench {
namespace {

using harness::Layout;

struct Measured {
  const core::Operator* op;
  std::int64_t rows;
  std::int64_t columns;  ///< Of SwiGlu, both halves.
  DType dtype;
  std::array<double, 2> us;  ///< On a 910B2 and a 950PR; 0 if there is only a bound.
};

// From hicann/cann-bench, tasks/metadata/. Cases that also ran a Slice kernel are left out.
constexpr auto measurements = std::to_array<Measured>({
    {&ops::silu_mul, 1024, 2048, DType::float16, {15.44, 6.75}},
    {&ops::silu_mul, 4096, 8192, DType::bfloat16, {58.84, 57.455}},
    {&ops::silu_mul, 2039, 65520, DType::float32, {748.86, 620.68}},
    {&ops::silu_mul, 1009, 2016, DType::float16, {16.1, 6.985}},
    {&ops::silu_mul, 133221, 14, DType::bfloat16, {0, 21.21}},
    {&ops::silu_mul, 273, 1018, DType::float32, {9.62, 3.83}},
    {&ops::silu_mul, 512, 4096, DType::float32, {18.28, 8.73}},
    {&ops::layer_norm_fwd, 4096, 768, DType::float16, {21.16, 9.885}},
    {&ops::layer_norm_fwd, 4096, 2048, DType::bfloat16, {64.6, 17.06}},
    {&ops::layer_norm_fwd, 4096, 8192, DType::float32, {145.76, 170.84}},
    {&ops::layer_norm_fwd, 4221, 1023, DType::float16, {26.58, 11.455}},
    {&ops::layer_norm_fwd, 8168, 4099, DType::bfloat16, {154.34, 67.08}},
    {&ops::layer_norm_fwd, 3999, 2049, DType::float32, {69.0, 28.335}},
    {&ops::layer_norm_fwd, 7063, 1021, DType::float16, {35.02, 15.53}},
    {&ops::layer_norm_fwd, 231, 4096, DType::float32, {11.1, 5.83}},
    {&ops::layer_norm_fwd, 1020, 4096, DType::float16, {24.34, 10.19}},
});

harness::Case case_of(const Measured& m) {
  if (m.op == &ops::layer_norm_fwd) {
    harness::Case c(*m.op, {Layout{{m.rows, m.columns}}, Layout{{m.columns}}});
    c.options[m.op->index_of("is_rms_norm")] = true;
    return c;
  }
  const auto half = [&](std::int64_t offset) {
    return Layout{{m.rows, m.columns / 2}, {m.columns, 1}, offset, true};
  };
  return harness::Case(*m.op, {half(0), half(m.columns / 2)});
}

}  // namespace

void print_vendor_kernels() {
  print_heading({"vendor", "Beside CANN's kernels, in us",
                 "Ours modelled, flushed; CANN's measured by cann-bench"},
                {"CANN's kernel", "Input", "Type", "910b2: ours", "910b2: CANN's", "950pr: ours",
                 "950pr: CANN's"});
  for (const Measured& m : measurements) {
    harness::Case c = case_of(m);
    c.dtype = m.dtype;
    Cells cells{m.op == &ops::silu_mul ? "SwiGlu" : "RmsNorm", core::to_text({m.rows, m.columns}),
                core::to_text(m.dtype)};
    for (const auto& [chip, us] : {std::pair{"910b2", m.us[0]}, {"950pr", m.us[1]}}) {
      cells.push_back(
          fmt::format("{:.1f}", model(harness::Trial(c), chip, Start::flushed).time.task_us));
      cells.push_back(us == 0 ? "" : fmt::format("{:.1f}", us));
    }
    print_row(cells);
  }
}

}  // namespace fusedops::bench
