#pragma once

#include "../sequences/tiling_data.h"

namespace fusedops::ascend {

/// A batch prepares the gates of up to so many heads, in a row for each token.
constexpr uint32_t batch_heads = 16;
/// The q and k of a batch are at most a repeat's worth of rows.
constexpr uint32_t max_batch_rows = 32;
constexpr uint32_t max_piece_values = 128;
/// A state's two buffers lie half of the banks apart, so that one call can read both.
constexpr uint32_t state_shift = 64;

/// Whether each is float32, and not in the type of q.
struct DeltaRuleFloats {
  bool g;
  bool beta;
  bool a_log;
  bool dt_bias;
  bool state;
};

/// The V columns of a head's state are independent. A *piece* is some of them, and stays in UB for
/// a whole sequence. A *batch* is the q, k and gates that are prepared at one time: some tokens of
/// one head, or all tokens of some heads. Pitches are in elements, and sizes in bytes.
struct DeltaRuleTiling {
  BatchTiling batch;
  TokenStrides q;
  TokenStrides k;
  TokenStrides v;
  TokenStrides g;
  TokenStrides beta;
  TokenStrides y;
  int64_t slot_stride;
  int64_t state_head_stride;
  int64_t state_row_stride;  ///< Along whichever of K and V is not innermost.
  int64_t heads;
  int64_t heads_of_key;  ///< The value heads that share a key head.
  uint32_t keys;
  uint32_t values;
  uint32_t value_unit;    ///< Cores part a head only at multiples of this.
  uint32_t piece_values;  ///< Also the pitch of v and y.
  uint32_t batch_rows;    ///< Tokens times key heads.
  uint32_t key_pitch;
  uint32_t state_pitch;    ///< In the order that the architecture computes in.
  uint32_t stored_pitch;   ///< In the order of the tensor.
  uint32_t state_buffers;  ///< Inwards, and as many outwards.
  uint32_t state_bytes;
  uint32_t staged_bytes;  ///< A batch as it is stored.
  uint32_t key_bytes;
  uint32_t gate_bytes;
  uint32_t value_bytes;  ///< For v as it is stored, as much for y, and for both as float.
  uint32_t wide_value_bytes;
  uint32_t work_bytes;
  float scale;
  DeltaRuleFloats is_float;
  bool are_values_innermost;
  bool has_gates;
  bool l2norm;
};

/// Of the squares of a q or a k, as they are summed.
constexpr uint32_t product_pitch = 128;

/// What preparing a batch borrows of a state's buffer: a repeat and a block, and for each q and k a
/// block and its products. The gates need less.
FUSEDOPS_SHARED uint32_t spare_floats(const DeltaRuleTiling& tiling) {
  return 72 + (2 * tiling.batch_rows + 7) / 8 * 8 * (8 + product_pitch);
}

}  // namespace fusedops::ascend
