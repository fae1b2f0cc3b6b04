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
  tiling.work_bytes[gated_input] = keeps_input ? buffer_for(largest.room(), sizeof(float)) : 0;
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
  return {6.0 + (tiling.z.buffers != 0 ? 6 : 0) + (tiling.has_mean ? 4 : 0), 550};
}

}  // namespace

const Architecture architecture{
    /*reads_strided_columns=*/true,
    max_norm_columns,
    /*max_norm_rows=*/UINT16_MAX,  // A hardware loop's counter.
    /*narrow_norm_buffers=*/2,
    /*speeds=*/{20, 20, 100, 46, 1010, 380},
    joins_rows,
    size_input,
    parameter_copies,
    size_statistic,
    size_gate_work,
    size_norm_work,
    gate_work,
    norm_work,
};

}  // namespace fusedops::ascend::arch35
