// The causal convolution: each thread takes a tile of channels down a run of tokens, with the
// tile's weights and the last few tokens in L1.
//
// A token's sum has the same order wherever its inputs come from, so cutting a sequence into calls
// or among threads changes no bit.

#include "cpu/kernels/conv.h"

#include <algorithm>
#include <vector>

#include "core/shape.h"
#include "cpu/cpu.h"
#include "cpu/scratch.h"
#include "cpu/sequences.h"
#include "cpu/threads.h"

namespace fusedops::cpu {
namespace {

using ops::ConvProblem;
using ops::max_taps;

constexpr std::int64_t max_tile = 1024;
/// The elements that repay waking a thread.
constexpr std::int64_t grain = 4 * 1024;
/// The rows of a thread's scratch: the prepared weights and bias, a window of inputs, the last
/// tokens of a strided x, and a token of a strided output.
constexpr std::int64_t bias_row = max_taps;
constexpr std::int64_t window_row = bias_row + 1;
constexpr std::int64_t ring_row = window_row + 2 * max_taps;
constexpr std::int64_t output_row = ring_row + max_taps;
constexpr std::int64_t scratch_rows = output_row + 1;

class Worker {
 public:
  Worker(const ConvProblem& problem, Stores stores, Rows<float> scratch)
      : p_(problem), scratch_(scratch), stores_(stores) {
    token_.taps = p_.weight.shape[1];
    token_.weight = {scratch.data, scratch.pitch};
    token_.bias = scratch[bias_row];
    token_.ahead = p_.x.strides[2] == 1 ? 2 * p_.x.strides[1] * size_ : 0;
  }

  void start_tile(std::int64_t channel, std::int64_t channels) {
    channel_ = channel;
    token_.channels = channels;
    prepare(p_.weight, token_.taps, scratch_.data);
    if (p_.bias) return prepare(*p_.bias, 1, scratch_[bias_row]);
    std::fill_n(scratch_[bias_row], padded(channels), -0.0F);
  }

  /// `begin` is 0, or so late that no tap reaches the state. The run from 0 also updates the state.
  void run(const Sequence& s, std::int64_t begin, std::int64_t end) {
    if (s.slot < 0) {
      return zero_patch(tokens_of(p_.out, s, begin), end - begin, token_.channels, size_);
    }
    if (begin == 0 && held_ > 0) recall(s, first_held_, window(0), held_);
    const std::int64_t last = token_.taps - 1;
    for (std::int64_t tap = 1; tap <= last; ++tap) token_.x[tap] = input(s, begin + tap - 1 - last);
    for (std::int64_t t = begin; t < end; ++t) {
      for (std::int64_t tap = 0; tap < last; ++tap) token_.x[tap] = token_.x[tap + 1];
      token_.x[last] = input(s, t);
      write(tokens_of(p_.out, s, t));
    }
    if (begin == 0 && state_ != nullptr) update_state(s);
  }

 private:
  void prepare(const ConstTensorView& parameter, std::int64_t rows, float* to) {
    const std::int64_t size = element_size(parameter.dtype);
    const std::int64_t pitch = parameter.shape.rank() == 2 ? parameter.strides[1] : 0;
    const Patch<void> staged = window(0, size);
    copy_patch({element_at(parameter, channel_), pitch, parameter.strides[0]}, staged, rows,
               token_.channels, size);
    for (std::int64_t row = 0; row < rows; ++row) {
      kernels_.prepare(scratch_[window_row + row], parameter.dtype, token_.channels,
                       to + row * scratch_.pitch);
    }
  }

  /// Token `t` of the sequence as consecutive elements. Before 0, it is in the window.
  const void* input(const Sequence& s, std::int64_t t) {
    if (t < 0) return scratch_[window_row + held_ + t];
    const Patch<void> x = tokens_of(p_.x, s, t);
    if (x.stride == 1) return x.data;
    float* packed = scratch_[ring_row + t % max_taps];
    copy(x, {packed, 0, 1}, 1);
    return packed;
  }

  void write(Patch<void> y) {
    token_.y = y.stride == 1 ? y.data : scratch_[output_row];
    token_.stores = stores_;
    kernels_.convolve(token_);
    if (y.stride != 1) copy({token_.y, 0, 1}, y, 1);
  }

  /// The state becomes the last rows of itself followed by x.
  void update_state(const Sequence& s) {
    for (std::int64_t row = 0; row < first_held_; ++row) {  // Too old for the window.
      const std::int64_t t = row + s.length - state_rows_;
      t < 0 ? recall(s, row + s.length, stored(s, row), 1)
            : copy(tokens_of(p_.x, s, t), stored(s, row), 1);
    }
    const std::int64_t fresh = std::min(s.length, held_);
    copy(tokens_of(p_.x, s, s.length - fresh), window(held_), fresh);
    copy(window(fresh), stored(s, first_held_), held_);
  }

  void recall(const Sequence& s, std::int64_t row, Patch<void> to, std::int64_t rows) {
    s.has_state ? copy(stored(s, row), to, rows) : zero_patch(to, rows, token_.channels, size_);
  }

  void copy(Patch<void> from, Patch<void> to, std::int64_t rows) const {
    copy_patch(readable(from), to, rows, token_.channels, size_);
  }

  [[nodiscard]] Patch<void> tokens_of(const ConstTensorView& view, const Sequence& s,
                                      std::int64_t t) const {
    return {element_at(view, s.row, s.first + t, channel_), view.strides[1], view.strides[2]};
  }

  [[nodiscard]] Patch<void> stored(const Sequence& s, std::int64_t row) const {
    return {element_at(*state_, s.slot, row, channel_), state_->strides[1], state_->strides[2]};
  }

  [[nodiscard]] Patch<void> window(std::int64_t row, std::int64_t size) const {
    return {scratch_[window_row + row], scratch_.pitch * std::int64_t{sizeof(float)} / size, 1};
  }
  [[nodiscard]] Patch<void> window(std::int64_t row) const { return window(row, size_); }

  const ConvProblem& p_;
  Rows<float> scratch_;
  Stores stores_;
  const ConvKernels kernels_ = conv_kernels(p_.x.dtype, p_.activation);
  const std::int64_t size_ = element_size(p_.x.dtype);
  /// Null also if it keeps no token.
  const TensorView* state_ =
      p_.sequences.state && p_.sequences.state->shape[1] > 0 ? &*p_.sequences.state : nullptr;
  const std::int64_t state_rows_ = state_ != nullptr ? state_->shape[1] : p_.weight.shape[1] - 1;
  /// The state's last rows, with which the window starts.
  const std::int64_t held_ = std::min(state_rows_, max_taps);
  const std::int64_t first_held_ = state_rows_ - held_;
  std::int64_t channel_ = 0;
  ConvToken token_{};
};

Stores stores_for(const ConvProblem& p, int threads) {
  const std::int64_t size = element_size(p.out.dtype);
  const auto is_whole = [&](std::size_t axis) {
    return p.out.shape[axis] == 1 || p.out.strides[axis] * size % stream_alignment == 0;
  };
  const bool aligned = p.out.strides[2] == 1 && is_aligned(p.out.data, stream_alignment) &&
                       is_whole(0) && is_whole(1) && p.out.shape[2] == padded(p.out.shape[2]);
  const auto bytes = static_cast<double>(core::element_count(p.out.shape).value_or(0) * size);
  return aligned ? choose_stores(2 * bytes, threads) : Stores::cached;
}

}  // namespace

Status run_conv(const ConvProblem& p, const Context& context) {
  std::vector<Sequence> sequences;
  FUSEDOPS_TRY(read_sequences(ops::causal_conv1d.name, p.sequences, p.x.shape, sequences));
  if (core::is_empty(p.x.shape)) return {};
  const std::int64_t tokens = p.x.shape[0] * p.x.shape[1];
  const std::int64_t channels = p.x.shape[2];
  const std::int64_t width = padded(1 + (channels - 1) / (1 + (channels - 1) / max_tile));
  const std::int64_t tiles = 1 + (channels - 1) / width;

  const Team team(context, tiles * tokens, 1 + (grain - 1) / width);
  const Stores stores = stores_for(p, team.workers());
  const std::int64_t pitch = width + floats_in_line;  // Across L1's sets.
  const Scratch scratch = allocate_scratch(team.workers() * scratch_rows * pitch);
  team.run([&](int index, std::int64_t begin, std::int64_t end) {
    Worker worker(p, stores, {scratch.get() + index * scratch_rows * pitch, pitch});
    for (std::int64_t tile = begin / tokens; tile * tokens < end; ++tile) {
      worker.start_tile(tile * width, std::min(width, channels - tile * width));
      for (std::int64_t start = tile * tokens; const Sequence& s : sequences) {
        // One thread has all the tokens that read the state, since it then overwrites that.
        const auto cut_at = [&](std::int64_t position) {
          const std::int64_t t = std::clamp<std::int64_t>(position - start, 0, s.length);
          return t == 0 ? 0 : std::max(t, std::min(max_taps, s.length));
        };
        if (cut_at(begin) < cut_at(end)) worker.run(s, cut_at(begin), cut_at(end));
        start += s.length;
      }
    }
  });
  return {};
}

}  // namespace fusedops::cpu
