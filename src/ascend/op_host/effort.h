#pragma once

// How many cores a problem is worth, and how finely to cut each one's share.

#include <cstdint>
#include <functional>

#include "ascend/op_host/architecture.h"
#include "ascend/op_host/tiling.h"

namespace fusedops::ascend {

struct Effort {
  double elements;  ///< Of the output.
  double bytes_read;
  double bytes_written;
  VectorWork vector;
};

/// What comes of cutting a problem for some shares.
struct Cut {
  std::int64_t tiles;
  std::int64_t largest;  ///< The elements of a tile.
};

/// `most_tiles` is what the shape allows.
Shares choose_shares(const Effort& effort, std::int64_t most_tiles, const Chip& chip,
                     const std::function<Cut(Shares)>& cut);

/// What the busiest core has to do, where the cores share out a problem on the device.
struct Load {
  double share;  ///< Of the problem.
  std::int64_t tiles;
  double setup_cycles;
};

struct Choice {
  std::int64_t blocks;
  double cycles;
};

/// `load` is given the number of blocks, which is at most `most_blocks`.
Choice choose_blocks(const Effort& effort, std::int64_t most_blocks, const Chip& chip,
                     const std::function<Load(std::int64_t)>& load);

/// Decides whether an input stays in UB, and whether it skips L2 to leave that to the output. The
/// walk must be final.
void plan_reuse(InputPlan& input, const Effort& effort, const Walk& walk,
                std::int64_t element_bytes);

/// The elements that a tensor has of its own.
double distinct_elements(const Walk& walk, const Strides& strides);

}  // namespace fusedops::ascend
