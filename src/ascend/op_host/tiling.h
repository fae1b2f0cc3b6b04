#pragma once

// Tiling: pure functions from a problem and a chip to all that a launch needs.

#include <cstdint>

#include "ascend/op_kernel/tiling_data.h"
#include "core/binary.h"
#include "core/layer_norm.h"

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

Tiling<BinaryTiling> tile_binary(const core::BinaryProblem& problem, const Chip& chip);

/// Each of x, z, y, weight and bias must have a last stride of 0 or 1.
Tiling<LayerNormTiling> tile_layer_norm(const core::LayerNormProblem& problem, const Chip& chip);

/// The UB that a kernel will allocate.
std::int64_t ub_bytes(const BinaryTiling& tiling);
std::int64_t ub_bytes(const LayerNormTiling& tiling);

}  // namespace fusedops::ascend
