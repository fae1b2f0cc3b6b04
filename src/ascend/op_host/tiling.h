#pragma once

// Tiling: pure functions from a problem and a chip to all that a launch needs.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ascend/op_kernel/conv/tiling_data.h"
#include "ascend/op_kernel/delta_rule/tiling_data.h"
#include "ascend/op_kernel/tiling_data.h"
#include "core/call.h"
#include "core/shape.h"
#include "ops/conv/conv.h"
#include "ops/delta_rule/delta_rule.h"
#include "ops/gate/gate.h"
#include "ops/norm/norm.h"

namespace fusedops::ascend {

struct Shares {
  std::int64_t blocks;
  std::int64_t tiles;  ///< For each block, at the least.
};

struct Chip {
  int arch;  ///< 2201 or 3510.
  int vector_cores;
  int ub_bytes;                    ///< Usable.
  std::optional<Shares> shares{};  ///< In place of tiling's own choice, for a sweep.
};

template <class Data>
struct Tiling {
  std::uint32_t blocks;
  /// 0, 1 or 2 for float32, float16 or bfloat16; 10 more for a 16-bit norm with float32 weights.
  std::uint64_t key;
  Data data;
};

Tiling<GateTiling> tile_gate(const ops::GateProblem& problem, const Chip& chip);

/// Each tensor but the statistics must have a last stride of 0 or 1.
Tiling<LayerNormTiling> tile_norm(const ops::LayerNormProblem& problem, const Chip& chip);

/// No tensor of these may need a dense copy, and the output must not be empty.
Tiling<ConvTiling> tile_conv(const ops::ConvProblem& problem, const Chip& chip);
Tiling<DeltaRuleTiling> tile_delta_rule(const ops::DeltaRuleProblem& problem, const Chip& chip);

/// The UB that a kernel will allocate.
std::int64_t ub_bytes(const GateTiling& tiling);
std::int64_t ub_bytes(const LayerNormTiling& tiling);
std::int64_t ub_bytes(const ConvTiling& tiling);
std::int64_t ub_bytes(const DeltaRuleTiling& tiling);

/// The tiling of any operator, with its data as bytes.
struct Plan : Tiling<std::vector<std::byte>> {
  Tile largest;
  std::int64_t ub_bytes;
};

/// A convolution's state may have its rows innermost, if they are at most so many.
constexpr std::int64_t max_turned_rows = 32;

/// Whether the tensor has strides that its operator's kernels cannot follow.
bool needs_dense_copy(const core::Call& call, std::size_t slot);

/// Refuses a checked call with a type that the architecture lacks.
Status check_types(const core::Call& call, int arch);

/// For a call that is checked, has an output that is not empty, and needs no dense copy.
Plan plan_launch(const core::Call& call, const Chip& chip);

}  // namespace fusedops::ascend
