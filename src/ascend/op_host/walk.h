#pragma once

// From folded loops to a Walk: which loop is the rows, how large a tile can be, and who takes
// which.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "ascend/op_host/architecture.h"
#include "ascend/op_host/effort.h"
#include "fusedops/tensor.h"

namespace fusedops::ascend {

/// Global memory is fastest in whole, aligned lines of this size.
constexpr std::int64_t line_bytes = 512;
constexpr std::int64_t max_bursts = 4095;

struct Axis {
  std::int64_t extent;
  std::vector<std::int64_t> strides;  ///< For each tensor.
};

/// Where a tensor's strides go, and the size of its elements.
struct Slot {
  Strides* strides;
  std::int64_t element_bytes;
  bool has_columns = true;  ///< False for a statistic.
};

/// Sets the walk's extents and the tensors' strides. The rows are the innermost of `others` that is
/// fit for copies and spans `enough_bytes`, or else the longest that is fit; the rest keep their
/// order.
void assign_axes(Walk& walk, const Axis& columns, std::vector<Axis> others,
                 const std::vector<Slot>& tensors, std::int64_t enough_bytes);

Split split(std::int64_t extent, std::int64_t unit, std::int64_t parts);

/// The largest `n` up to `most` for which `fits(n)`, or 1.
std::int64_t largest_that(std::int64_t most, const std::function<bool(std::int64_t)>& fits);

/// Gives a tile as many rows as `fits`, up to `most`. Short ones go in runs that end on a block.
void split_rows(Walk& walk, std::int64_t element_bytes, std::int64_t most,
                const std::function<bool(std::int64_t)>& fits);

/// Cuts further, planes first, until the tiles are as many as `choose_shares` finds best and share
/// out evenly, and gives them to the blocks.
void share_out(Walk& walk, const Effort& effort, const Chip& chip, bool splits_columns);

/// Sets the pitches for tiles up to this one.
void set_pitches(Walk& walk, const Tile& largest, std::int64_t element_bytes, bool joins_rows);

Tile tile_of(std::int64_t columns, std::int64_t rows = 1, std::int64_t planes = 1);
Tile largest_tile(const Walk& walk);

std::uint64_t key_of(DType dtype);
std::int64_t ub_bytes(const InputPlan& plan);
std::int64_t ub_bytes(const OutputPlan& plan);

}  // namespace fusedops::ascend
