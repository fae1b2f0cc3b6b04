#pragma once

// PyTorch's weights, and Transformers' state, keep a channel's few values side by side. `Gather`
// turns them into rows of channels, and back.

#include "../common/calls.h"
#include "../sequences/copies.h"
#include "tiling_data.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

class Turner {
 public:
  __aicore__ Turner(TPipe& pipe, const ConvTiling& tiling)
      : tiling_(tiling),
        read_offsets_(scratch<int32_t>(pipe, tiling.read_offset_bytes)),
        write_offsets_(scratch<int32_t>(pipe, tiling.write_offset_bytes)) {
    if (tiling.staged_bytes != 0) pipe.InitBuffer(staged_, 1, tiling.staged_bytes);
  }

  template <class T>
  __aicore__ static Rows<T> by_channel(const ChannelRows& source, uint32_t channels) {
    return {channels, static_cast<uint32_t>(source.rows), source.channel_stride,
            source.staged_pitch};
  }

  /// Gives `count` rows from the `first` on. `from` is at the tile's first channel.
  template <class T>
  __aicore__ void read(const LocalTensor<T>& rows, const GlobalTensor<T>& from,
                       const ChannelRows& source, uint32_t channels, uint32_t first,
                       uint32_t count) {
    LocalTensor<T> staged = staged_.AllocTensor<T>();
    read_rows(staged, from, by_channel<T>(source, channels));
    staged_.EnQue(staged);
    space_read_offsets(static_cast<int32_t>(source.staged_pitch * sizeof(T)));
    staged = staged_.DeQue<T>();
    for (uint32_t row = 0; row < count; ++row) {
      Gather(rows[row * tiling_.tile_channels], staged, read_offsets_.ReinterpretCast<uint32_t>(),
             (first + row) * sizeof(T), channels);
    }
    fence();
    staged_.FreeTensor(staged);
  }

  /// From all the state's rows to the layout of `by_channel`.
  template <class T>
  __aicore__ void turn_state(const LocalTensor<T>& staged, const LocalTensor<T>& rows,
                             uint32_t channels) {
    if (!has_write_offsets_) make_write_offsets(sizeof(T));
    has_write_offsets_ = true;
    Gather(staged, rows, write_offsets_.ReinterpretCast<uint32_t>(), 0,
           channels * tiling_.state.staged_pitch);
    fence();
  }

 private:
  __aicore__ void space_read_offsets(int32_t bytes) {
    if (bytes == read_spacing_) return;
    read_spacing_ = bytes;
    CreateVecIndex(read_offsets_, 0, tiling_.tile_channels);
    fence();
    Muls(read_offsets_, read_offsets_, bytes, tiling_.tile_channels);
    fence();
  }

  /// Element i is of channel c = i / pitch and row i - c * pitch. Padding repeats the last row.
  __aicore__ void make_write_offsets(int32_t element_bytes) const {
    const auto pitch = static_cast<int32_t>(tiling_.state.staged_pitch);
    const uint32_t count = tiling_.tile_channels * pitch;
    const LocalTensor<int32_t> rows = write_offsets_;
    const LocalTensor<int32_t> channels = write_offsets_[count];
    CreateVecIndex(rows, 0, count);
    make_quotients(channels, pitch, count);
    Muls(channels, channels, pitch, count);
    fence();
    Sub(rows, rows, channels, count);
    fence();
    Mins(rows, rows, static_cast<int32_t>(tiling_.state.rows - 1), count);
    make_quotients(channels, pitch, count);
    Muls(rows, rows, static_cast<int32_t>(tiling_.tile_channels), count);
    fence();
    Add(rows, rows, channels, count);
    fence();
    Muls(rows, rows, element_bytes, count);
    fence();
  }

  const ConvTiling& tiling_;
  TQue<TPosition::VECIN, 1> staged_;
  LocalTensor<int32_t> read_offsets_;
  LocalTensor<int32_t> write_offsets_;
  int32_t read_spacing_ = 0;
  bool has_write_offsets_ = false;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
