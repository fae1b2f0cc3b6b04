#pragma once

// Tiling: pure functions from a problem and a chip to all that a launch needs.

#include <cstdint>

#include "ascend/op_kernel/tiling_data.h"
#include "ops/gate/gate.h"
#include "ops/norm/norm.h"

namespace fusedops::ascend {

struct Chip {
  int arch;  ///< 2201 or 3510.
  int vector_cores;
  int ub_bytes;  ///< Usable.
};

template <class Data>
struct Tiling {
  std::uint32_t blocks;
  /// 0, 1 or 2 for float32, float16 or bfloat16; 10 more for a 16-bit norm with float32 weights.
  std::uint64_t key;
  Data data;
};

Tiling<GateTiling> tile_gate(const ops::GateProblem& problem, const Chip& chip);

/// Each of x, z, y, weight and bias must have a last stride of 0 or 1.
Tiling<LayerNormTiling> tile_norm(const ops::LayerNormProblem& problem, const Chip& chip);

/// The UB that a kernel will allocate.
std::int64_t ub_bytes(const GateTiling& tiling);
std::int64_t ub_bytes(const LayerNormTiling& tiling);

}  // namespace fusedops::ascend
