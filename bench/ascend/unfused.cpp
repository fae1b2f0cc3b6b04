// SiluMul against Silu and then Mul, which are tiled and tuned in the same way.

#include <fmt/format.h>

#include <stdexcept>

#include "ascend/op_host/tiling.h"
#include "ascend/sim/backend.h"
#include "bench/ascend/tables.h"
#include "bench/ascend/unfused_kernels.h"

namespace fusedops::bench {
namespace {

/// The second launch finds in L2 what the first has left there.
double unfused_us(std::int64_t size, const ascsim::Chip& chip) {
  std::vector<std::vector<std::uint8_t>> memory(4, std::vector<std::uint8_t>(2 * size));
  ascsim::Options options{.timing = true, .l2 = ascsim::make_l2()};
  for (const auto& bytes : memory) options.buffers.push_back({bytes.data(), bytes.size()});
  const auto launch = [&](ascend::UnfusedKernel* kernel, const core::Operator& like, int a, int b,
                          const Dims& b_shape, int y) {
    const auto view = [&](int i, const Dims& shape) {
      return TensorView(memory[i].data(), DType::bfloat16, shape);
    };
    const auto tiling = ascend::tile_gate(
        ops::fold_gate(core::Call(like, {view(a, {size}), view(b, b_shape), view(y, {size})})),
        {chip.arch, chip.vector_cores, chip.ub_bytes});
    const ascsim::Report report =
        ascsim::launch(chip.name, options, tiling.blocks, kernel, memory[a].data(),
                       memory[b].data(), memory[y].data(), &tiling.data);
    if (!report.timing) throw std::runtime_error(to_string(report));
    return report.timing->task_us;
  };
  const bool is_2201 = chip.arch == 2201;
  const double silu_us = launch(is_2201 ? ascend::arch22::silu_alone : ascend::arch35::silu_alone,
                                ops::silu_mul, 0, 1, {}, 2);
  return silu_us + launch(is_2201 ? ascend::arch22::mul_alone : ascend::arch35::mul_alone,
                          ops::mul_no_nan, 2, 1, {size}, 3);
}

}  // namespace

void print_unfused(const std::vector<std::int64_t>& token_counts) {
  print_heading({"unfused", "Silu and then Mul, over SiluMul", "Modelled in bfloat16, cold"},
                {"Tokens", "910b3", "910b2", "950pr"});
  for (const std::int64_t tokens : token_counts) {
    const harness::Case c = named("SiluMul", tokens);
    Cells cells{std::to_string(tokens)};
    for (const char* chip : {"910b3", "910b2", "950pr"}) {
      const double us = unfused_us(c.shape()[0] * c.shape()[1], ascend::chip_of(simulated(chip)));
      cells.push_back(fmt::format("{:.2f}", us / model(harness::Trial(c), chip).time.task_us));
    }
    print_row(cells);
  }
}

}  // namespace fusedops::bench
