#pragma once

// Tiling: pure functions from a problem and a chip to all that a launch needs.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ascend/op_kernel/tiling_data.h"
#include "core/call.h"
#include "core/shape.h"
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

/// Each of x, z, y, weight and bias must have a last stride of 0 or 1.
Tiling<LayerNormTiling> tile_norm(const ops::LayerNormProblem& problem, const Chip& chip);

/// The UB that a kernel will allocate.
std::int64_t ub_bytes(const GateTiling& tiling);
std::int64_t ub_bytes(const LayerNormTiling& tiling);

/// The tiling of any operator, with its data as bytes.
struct Plan : Tiling<std::vector<std::byte>> {
  Tile largest;
  std::int64_t ub_bytes;
};

/// Ends a choice among families, for one that no Ascend back end lists.
[[noreturn]] inline void no_kernels_for(const core::Operator& op) {
  throw std::logic_error(fmt::format("{} has no Ascend kernels", op.name));
}

/// Whether the tensor has a last stride above 1, which its operator's kernels cannot follow.
inline bool skips_columns(const core::Call& call, std::size_t slot) {
  switch (call.op->family) {
    case core::Family::gate: return false;
    case core::Family::norm: break;
    case core::Family::conv:
    case core::Family::delta_rule: no_kernels_for(*call.op);
  }
  return call.op->tensors[slot].role != core::Role::statistic &&
         !core::is_empty(call[slot].shape) && core::broadcast_stride(call[slot], 0) > 1;
}

/// For a call that is checked, not empty, and skips no columns.
Plan plan_launch(const core::Call& call, const Chip& chip);

}  // namespace fusedops::ascend
