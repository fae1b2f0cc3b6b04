#pragma once

#include "../sequences/tiling_data.h"

namespace fusedops::ascend {

/// Cores part a sequence only at multiples of this, so only the first of them needs its state.
constexpr int64_t conv_token_unit = 8;

/// A weight or a slot of the state: a few `rows` of all channels. One of its strides is 1.
struct ChannelRows {
  int64_t channel_stride;
  int64_t row_stride;
  int64_t rows;
  /// 0 if the channels are innermost. Otherwise the rows are, and a copy of them in UB has this
  /// pitch from channel to channel.
  uint32_t staged_pitch;
};

/// A tile is `tile_tokens` rows of `tile_channels`, which is also their pitch in UB. Its window has
/// the rows of the taps' earlier tokens before those. Sizes are in bytes.
struct ConvTiling {
  BatchTiling batch;
  TokenStrides x;
  TokenStrides y;
  ChannelRows weight;
  ChannelRows state;
  int64_t slot_stride;
  int64_t channels;
  uint32_t tile_channels;
  uint32_t tile_tokens;
  uint32_t buffers;  ///< For windows, and as many for y.
  uint32_t window_bytes;
  uint32_t y_bytes;
  uint32_t weight_bytes;  ///< The taps and then the bias, as float.
  uint32_t state_bytes;   ///< On its way out.
  uint32_t staged_bytes;  ///< For what has its rows innermost, and the offsets that turn it.
  uint32_t read_offset_bytes;
  uint32_t write_offset_bytes;
  uint32_t wide_bytes;  ///< On 2201, for the window as float, and for the sums.
  uint32_t sum_bytes;
  bool is_weight_float;
  bool is_bias_float;
  bool has_bias;
  bool is_silu;
};

}  // namespace fusedops::ascend
