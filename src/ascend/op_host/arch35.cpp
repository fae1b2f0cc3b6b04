#include <algorithm>

#include "ascend/op_host/architecture.h"
#include "ascend/op_kernel/arch35/work.h"

namespace fusedops::ascend::arch35 {
namespace {

bool joins_rows(const GateTiling& /*tiling*/, std::int64_t /*element_bytes*/) { return true; }

void size_input(InputPlan& plan, const Largest& largest) {
  plan.plane_pitch = largest.walk.plane_pitch;
  plan.buffer_bytes = buffer_for(largest.room(), largest.element_bytes);
}

std::uint32_t parameter_copies(const Tile& /*tile*/) { return 1; }

void size_statistic(OutputPlan& plan, const Largest& largest) {
  plan.buffer_bytes = buffer_for(largest.tile.rows, sizeof(float));
  plan.pitch = 1;
}

void size_gate_work(GateTiling& /*tiling*/, const GateFormula& /*formula*/,
                    const Largest& /*largest*/) {}

void size_norm_work(LayerNormTiling& tiling, const Largest& largest) {
  const bool keeps_input = tiling.gate_first != GateKind::none;
  tiling.work_bytes[wide_rows] = keeps_input ? buffer_for(largest.room(), sizeof(float)) : 0;
}

void size_quant_work(LayerNormTiling& tiling, const Largest& largest) {
  constexpr std::uint32_t overrun = buffer_for(peak_fan_in * 64, sizeof(float));
  if (tiling.weight.buffers == 0) {
    tiling.held_bytes += overrun;
  } else {
    tiling.work_bytes[wide_rows] = buffer_for(largest.room(), sizeof(float)) + overrun;
  }
  tiling.peak_bytes = buffer_for(largest.tile.rows, sizeof(float));
}

VectorWork gate_work(const GateTiling& tiling, const GateFormula& formula) {
  VectorWork work{formula.arch35_repeat_cycles, 140};
  for (const Strides* strides : {&tiling.a.strides, &tiling.b.strides}) {
    if (strides->column == 0 &&
        strides->row != 0) {  // The copy may take a cycle to spread each row.
      work.repeat_cycles =
          std::max(work.repeat_cycles, 64 / static_cast<double>(tiling.walk.columns.extent));
    }
  }
  return work;
}

VectorWork norm_work(const LayerNormTiling& tiling) {
  if (tiling.weight.buffers == 0) return {9.5, 550};
  const double quantised = tiling.top != 0 ? 1 : 0;
  return {6.0 + (tiling.is_gated() ? 6 : 0) + (tiling.has_mean ? 4 : 0) +
              (tiling.has_residual ? 1 : 0) + 2.5 * quantised,
          550 + 400 * quantised};
}

}  // namespace

const Architecture architecture{
    /*reads_strided_columns=*/true,
    /*shifts_evens=*/false,
    max_norm_columns,
    /*max_norm_rows=*/UINT16_MAX,  // A hardware loop's counter.
    /*max_quantised_rows=*/UINT16_MAX,
    /*has_float8=*/true,
    /*narrow_norm_buffers=*/2,
    /*speeds=*/{20, 20, 100, 46, 1010, 380},
    joins_rows,
    size_input,
    parameter_copies,
    size_statistic,
    size_gate_work,
    size_norm_work,
    size_quant_work,
    gate_work,
    norm_work,
};

}  // namespace fusedops::ascend::arch35
