#pragma once

// What the tilings of the operators with a state share.

#include "ascend/op_kernel/sequences/tiling_data.h"
#include "fusedops/sequence_args.h"

namespace fusedops::ascend {

/// `tokens` is the shape of an input `[B, L, ...]`. The sequence's cost is left to the caller.
BatchTiling batch_of(const Sequences& sequences, const Dims& tokens);

/// Of a view `[B, L, heads, ...]`.
TokenStrides token_strides(const ConstTensorView& view);

/// What tiling may know of the sequences' lengths, since it does not see the offsets.
struct Lengths {
  explicit Lengths(const BatchTiling& batch);

  std::int64_t sequences;  ///< At least 1, as is the mean.
  std::int64_t tokens;
  std::int64_t mean;
  std::int64_t longest;  ///< That one can be.
};

inline bool is_float(const std::optional<ConstTensorView>& view) {
  return view && view->dtype == DType::float32;
}

}  // namespace fusedops::ascend
