#pragma once

// What the host tells the kernels that carry a state. None of it depends on an index's value, so a
// captured launch serves any offsets and slots.

#include "../tiling_data.h"

namespace fusedops::ascend {

struct IndexPlan {
  int64_t stride;
  uint32_t element_bytes;  ///< 0 if the call lacks the tensor.
};

struct BatchTiling {
  int64_t sequences;
  int64_t tokens;  ///< Of each sequence, or with offsets of all.
  int64_t slots;   ///< That the state has; -1 if there is none.
  /// What a sequence costs besides its tokens, in tokens. The cores share out the sum.
  int64_t sequence_cost;
  IndexPlan offsets;
  IndexPlan slot_numbers;
  IndexPlan has_state;
};

/// Of a tensor `[B, L, heads, ...]`, in elements. Its last stride is 1.
struct TokenStrides {
  int64_t sequence;
  int64_t token;
  int64_t head;
};

}  // namespace fusedops::ascend
