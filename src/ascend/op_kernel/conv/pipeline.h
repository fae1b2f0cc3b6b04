#pragma once

// The causal convolution. A pass of the `Share` is a tile of channels, whose weights stay in UB
// while the core goes down its tokens.

#include "../sequences/share.h"
#include "turner.h"
#if __NPU_ARCH__ == 2201
#include "arch22.h"
#else
#include "arch35.h"
#endif

namespace fusedops::ascend::FUSEDOPS_ARCH {

struct ConvTensors {
  GM_ADDR x;
  GM_ADDR weight;
  GM_ADDR bias;
  GM_ADDR state;
  IndexTensors indices;
  GM_ADDR y;
};

template <class T>
class Convolution {
 public:
  __aicore__ Convolution(TPipe& pipe, const ConvTensors& tensors, const ConvTiling& tiling)
      : tensors_(tensors),
        tiling_(tiling),
        taps_(static_cast<uint32_t>(tiling.weight.rows)),
        pitch_(tiling.tile_channels),
        weights_(scratch<float>(pipe, tiling.weight_bytes)[weight_shift]),
        turner_(pipe, tiling),
        ys_(pipe, tiling.buffers, tiling.y_bytes),
        states_(pipe, 1, tiling.state_bytes),
        engine_(pipe, tiling, weights_) {
    pipe.InitBuffer(windows_, tiling.buffers, tiling.window_bytes);
  }

  __aicore__ void run() {
    Share share(tensors_.indices, tiling_.batch, (tiling_.channels + pitch_ - 1) / pitch_);
    for (int64_t pass = share.first_pass(); pass <= share.last_pass(); ++pass) {
      channel_ = pass * pitch_;
      channels_ = at_most(pitch_, tiling_.channels - channel_);
      load_weights();
      share.start(pass);
      for (Part part{}; share.next(part);) {
        convolve(part.sequence, token_at(part, part.from), token_at(part, part.to));
      }
    }
  }

 private:
  /// The sequence's own cost comes first, and goes with its first tokens.
  [[nodiscard]] __aicore__ int64_t token_at(const Part& part, int64_t position) const {
    if (position == 0) return 0;
    const int64_t length = part.sequence.length;
    const int64_t token =
        clamped(position / GetBlockNum() - tiling_.batch.sequence_cost, 1, length);
    return clamped((token + conv_token_unit - 1) / conv_token_unit * conv_token_unit, 0, length);
  }

  __aicore__ void convolve(const Sequence& sequence, int64_t begin, int64_t end) {
    // The core that reads the state writes it too, so no other can come between.
    const int64_t kept = tiling_.state.rows;
    bool owes_state = sequence.writes_state && begin == 0 && end > 0 && kept > 0;
    for (int64_t token = begin; token < end; token += tiling_.tile_tokens) {
      const uint32_t tokens = at_most(tiling_.tile_tokens, end - token);
      if (sequence.is_padding) {
        const LocalTensor<T> y = ys_.take<T>();
        clear(y, tokens * pitch_);
        send(sequence, token, y, tokens);
        continue;
      }
      const uint32_t rows = taps_ - 1 + tokens;
      LocalTensor<T> window = load_window(sequence, token + 1 - taps_, rows);
      engine_.take(window, rows, channels_);
      if (owes_state && token + tokens == sequence.length && kept <= rows) {
        store_state(sequence, 0, window[(rows - kept) * pitch_], static_cast<uint32_t>(kept));
        owes_state = false;
      }
      if (copies_inputs<T>) windows_.FreeTensor(window);
      const LocalTensor<T> y = engine_.compute(ys_, tokens, channels_);
      if (!copies_inputs<T>) windows_.FreeTensor(window);
      send(sequence, token, y, tokens);
    }
    // Oldest first, since rows may move towards the front of the slot.
    const uint32_t most = tiling_.state_bytes / (pitch_ * sizeof(T));
    for (int64_t row = 0; owes_state && row < kept; row += most) {
      const uint32_t rows = at_most(most, kept - row);
      LocalTensor<T> window = load_window(sequence, sequence.length - kept + row, rows);
      store_state(sequence, row, window, rows);
      windows_.FreeTensor(window);
    }
  }

  __aicore__ void send(const Sequence& sequence, int64_t token, const LocalTensor<T>& y,
                       uint32_t tokens) {
    ys_.send(global_at<T>(tensors_.y, sequence.offset(tiling_.y, token) + channel_), y,
             {tokens, channels_, tiling_.y.token, pitch_});
  }

  /// The inputs from token `first` on. Those before 0 are the state's.
  __aicore__ LocalTensor<T> load_window(const Sequence& sequence, int64_t first, uint32_t rows) {
    const LocalTensor<T> window = windows_.AllocTensor<T>();
    const auto old = static_cast<uint32_t>(clamped(-first, 0, rows));
    if (old < rows) {
      read_rows(window[old * pitch_],
                global_at<T>(tensors_.x, sequence.offset(tiling_.x, first + old) + channel_),
                {rows - old, channels_, tiling_.x.token, pitch_});
    }
    if (old != 0 && sequence.reads_state) {
      read(window, slot_of(sequence), tiling_.state, tiling_.state.rows + first, old);
    } else if (old != 0) {
      clear(window, old * pitch_);
    }
    windows_.EnQue(window);
    return windows_.DeQue<T>();
  }

  __aicore__ void store_state(const Sequence& sequence, int64_t first, const LocalTensor<T>& rows,
                              uint32_t count) {
    const ChannelRows& state = tiling_.state;
    const LocalTensor<T> buffer = states_.take<T>();
    if (state.staged_pitch != 0) {
      turner_.turn_state(buffer, rows, channels_);
      states_.send(slot_of(sequence), buffer, Turner::by_channel<T>(state, channels_));
    } else {
      Adds(buffer.template ReinterpretCast<int16_t>(), rows.template ReinterpretCast<int16_t>(),
           int16_t{0}, count * pitch_ * sizeof(T) / 2);
      fence();
      states_.send(slot_of(sequence)[first * state.row_stride], buffer,
                   {count, channels_, state.row_stride, pitch_});
    }
  }

  [[nodiscard]] __aicore__ GlobalTensor<T> slot_of(const Sequence& sequence) const {
    return global_at<T>(tensors_.state, sequence.slot * tiling_.slot_stride +
                                            channel_ * tiling_.state.channel_stride);
  }

  /// Into a window that is not yet queued.
  template <class E>
  __aicore__ void read(const LocalTensor<E>& window, const GlobalTensor<E>& from,
                       const ChannelRows& source, int64_t first, uint32_t count) {
    if (source.staged_pitch != 0) {
      turner_.read(window, from, source, channels_, static_cast<uint32_t>(first), count);
    } else {
      read_rows(window, from[first * source.row_stride],
                {count, channels_, source.row_stride, pitch_});
    }
  }

  __aicore__ void load_weights() {
    load_parameter(weights_, tensors_.weight, tiling_.weight, tiling_.is_weight_float);
    const LocalTensor<float> bias = weights_[taps_ * pitch_];
    if (tiling_.has_bias) {
      load_parameter(bias, tensors_.bias, {1, 0, 1, 0}, tiling_.is_bias_float);
    } else if (__NPU_ARCH__ == 3510) {  // Where a bias is free.
      clear(bias, pitch_);
    }
  }

  __aicore__ void load_parameter(const LocalTensor<float>& to, GM_ADDR data,
                                 const ChannelRows& source, bool is_float32) {
    is_float32 ? load_as<float>(to, data, source) : load_as<T>(to, data, source);
  }

  template <class E>
  __aicore__ void load_as(const LocalTensor<float>& to, GM_ADDR data, const ChannelRows& source) {
    const auto rows = static_cast<uint32_t>(source.rows);
    LocalTensor<E> window = windows_.AllocTensor<E>();
    read(window, global_at<E>(data, channel_ * source.channel_stride), source, 0, rows);
    windows_.EnQue(window);
    window = windows_.DeQue<E>();
    widen(to, window, rows * pitch_);
    fence();
    windows_.FreeTensor(window);
  }

  const ConvTensors& tensors_;
  const ConvTiling& tiling_;
  uint32_t taps_;
  uint32_t pitch_;
  LocalTensor<float> weights_;
  Turner turner_;
  Outbox ys_;
  Outbox states_;
  ConvEngine<T> engine_;
  TQue<TPosition::VECIN, 1> windows_;
  int64_t channel_ = 0;  // The first of this pass.
  uint32_t channels_ = 0;
};

template <class T>
__aicore__ inline void run_conv(const ConvTensors& tensors, const ConvTiling& tiling) {
  TPipe pipe;
  Convolution<T>(pipe, tensors, tiling).run();
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
