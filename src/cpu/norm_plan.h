#pragma once

// What all threads of a norm share: the kernels, the size of a tile and the layout of their
// scratch.

#include <cstdint>

#include "cpu/kernels/norm.h"
#include "cpu/kernels/quant.h"

namespace fusedops::cpu {

inline constexpr std::int64_t max_tile_groups = 32;

/// Where the kernels find weight, bias and smooth as prepared floats.
enum class Parameters : std::uint8_t {
  as_given,   ///< The caller's are in that form already.
  resident,   ///< Each thread prepares them once.
  each_tile,  ///< They are too many to keep, or are used only once.
};

struct NormPlan {
  NormPlan(const ops::LayerNormProblem& p, int threads);

  NormVariant variant;
  NormKernels kernels;
  QuantKernels quant{};
  Stores stores;
  std::int64_t slice;        ///< Elements of a group in a tile.
  std::int64_t pitch;        ///< Elements between the rows of a scratch buffer.
  std::int64_t tile_groups;  ///< The most groups in a tile.
  Parameters parameters;
  bool has_heavy_offset;  ///< Then every group takes float64, and the offset is added there.

  // In floats. Tensors are packed if their last axis is strided, and y also for a rescue.
  std::int64_t weight, bias, smooth;
  std::int64_t floats;  ///< x times its gate if that comes first, or y before it is quantised.
  std::int64_t packed_parameter, packed_x, packed_second, packed_y;
  std::int64_t scratch_size = 0;
};

}  // namespace fusedops::cpu
