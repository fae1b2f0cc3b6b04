#pragma once

// How many cores a problem is worth, and how finely to cut each one's share.

#include <cstdint>

#include "ascend/op_host/architecture.h"
#include "ascend/op_host/tiling.h"

namespace fusedops::ascend {

struct Effort {
  double elements;  ///< Of the output.
  double bytes_read;
  double bytes_written;
  VectorWork vector;
};

/// `fewest_tiles` is what UB forces, and `most_tiles` what the shape allows.
Shares choose_shares(const Effort& effort, std::int64_t fewest_tiles, std::int64_t most_tiles,
                     const Chip& chip);

/// Decides whether an input stays in UB, and whether it skips L2 to leave that to the output. The
/// walk must be final.
void plan_reuse(InputPlan& input, const Effort& effort, const Walk& walk,
                std::int64_t element_bytes);

/// The elements that a tensor has of its own.
double distinct_elements(const Walk& walk, const Strides& strides);

}  // namespace fusedops::ascend
