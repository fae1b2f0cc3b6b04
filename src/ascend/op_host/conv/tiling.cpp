#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "ascend/op_host/sequences/batch.h"
#include "ascend/op_host/tiling.h"
#include "ascend/op_host/walk.h"

namespace fusedops::ascend {
namespace {

/// A tile's pitch is a multiple of this, so that a column of floats stays in its half of the banks.
constexpr std::int64_t channel_unit = 128;

ChannelRows channel_rows(std::int64_t channel_stride, std::int64_t row_stride, std::int64_t rows,
                         DType dtype) {
  const bool is_dense = channel_stride == rows;
  const std::int64_t pitch = is_dense ? rows : round_up(rows, block_bytes / element_size(dtype));
  return {channel_stride, row_stride, rows,
          static_cast<std::uint32_t>(channel_stride == 1 ? 0 : pitch)};
}

ConvTiling describe(const ops::ConvProblem& problem) {
  ConvTiling tiling{};
  const ConstTensorView& weight = problem.weight;
  tiling.batch = batch_of(problem.sequences, problem.x.shape);
  tiling.x = token_strides(problem.x);
  tiling.y = token_strides(problem.out);
  tiling.weight = channel_rows(weight.strides[0], weight.strides[1], weight.shape[1], weight.dtype);
  if (const auto& given = problem.sequences.state; given && !core::is_empty(given->shape)) {
    const ConstTensorView state = ops::with_plain_strides(*given);
    tiling.state = channel_rows(state.strides[2], state.strides[1], state.shape[1], state.dtype);
    tiling.slot_stride = state.strides[0];
  }
  tiling.channels = weight.shape[0];
  tiling.is_weight_float = is_float(weight);
  tiling.is_bias_float = is_float(problem.bias);
  tiling.has_bias = problem.bias.has_value();
  tiling.is_silu = problem.activation == Activation::silu;
  return tiling;
}

class ConvTiler {
 public:
  ConvTiler(const ops::ConvProblem& problem, const Chip& chip)
      : chip_(chip),
        tiling_(describe(problem)),
        lengths_(tiling_.batch),
        size_(element_size(problem.x.dtype)),
        weight_size_(element_size(problem.weight.dtype)),
        key_(key_of(problem.x.dtype)) {}

  /// Narrow tiles have many tokens, which suits a prompt, and wide ones suit decoding.
  Tiling<ConvTiling> best() {
    Tiling<ConvTiling> best{};
    double least = 0;
    const std::int64_t widest = round_up(tiling_.channels, channel_unit);
    for (std::int64_t channels = channel_unit; channels <= widest;) {
      if (getenv("CW") && atoi(getenv("CW")) != channels) { channels += channel_unit; continue; }
      if (!lay_out_tallest(channels) && best.blocks != 0) break;
      const Choice choice = choose();
      if (best.blocks == 0 || choice.cycles < least) {
        best = {static_cast<std::uint32_t>(choice.blocks), key_, tiling_};
        least = choice.cycles;
      }
      if (channels == widest) break;
      // The next that is half as wide again, and wastes little of its last pass.
      const std::int64_t passes = std::max<std::int64_t>(tiling_.channels * 2 / (channels * 3), 1);
      channels = std::max(round_up(ceil_div(tiling_.channels, passes), channel_unit),
                          channels + channel_unit);
    }
    return best;
  }

 private:
  [[nodiscard]] std::int64_t taps() const { return tiling_.weight.rows; }

  /// Returns whether it fits.
  bool lay_out(std::int64_t channels, std::int64_t tokens, std::uint32_t buffers) {
    ConvTiling& t = tiling_;
    const bool is_2201 = chip_.arch == 2201;
    const std::int64_t rows = taps() - 1 + tokens;
    const std::int64_t turned = t.state.staged_pitch;
    const std::int64_t state_rows = turned != 0 ? t.state.rows : std::min(t.state.rows, rows);
    const auto bytes = [&](std::int64_t per_channel) {
      return per_channel == 0 ? 0 : buffer_for(channels, per_channel);
    };
    const std::uint32_t shift = is_2201 ? bank_period : 0;
    t.tile_channels = static_cast<std::uint32_t>(channels);
    t.tile_tokens = static_cast<std::uint32_t>(tokens);
    t.buffers = buffers;
    t.window_bytes =
        bytes(std::max({std::max(rows, state_rows) * size_, taps() * weight_size_, std::int64_t{4}}));
    t.y_bytes = bytes(tokens * size_);
    t.weight_bytes = bytes((taps() + 1) * 4) + shift;
    t.state_bytes = bytes(std::max(turned, state_rows) * size_);
    t.staged_bytes = bytes(std::max(turned * size_, t.weight.staged_pitch * weight_size_));
    t.read_offset_bytes = bytes(t.staged_bytes == 0 ? 0 : 4);
    t.write_offset_bytes = bytes(2 * turned * 4);
    t.wide_bytes = is_2201 && size_ < 4 ? bytes(rows * 4) : 0;
    t.sum_bytes = is_2201 ? bytes(tokens * 4) + shift : 0;
    return ub_bytes(t) <= chip_.ub_bytes;
  }

  bool lay_out_tallest(std::int64_t channels) {
    // On 2201 a 16-bit window is free once it is widened, and y is not needed until the end.
    std::uint32_t buffers = chip_.arch == 2201 && size_ < 4 && lengths_.mean >= 16 ? 1 : 2;
    if (getenv("BUF")) buffers = atoi(getenv("BUF"));
    std::int64_t tokens = largest_that(std::min<std::int64_t>(lengths_.longest, getenv("TT") ? atoi(getenv("TT")) : 255),
                                       [&](auto n) { return lay_out(channels, n, buffers); });
    if (tokens > 4 && tokens < lengths_.longest) tokens -= tokens % 4;
    return lay_out(channels, tokens, buffers);
  }

  Choice choose() {
    const std::int64_t channels = tiling_.tile_channels;
    const std::int64_t passes = ceil_div(tiling_.channels, channels);
    const std::int64_t tokens = std::min<std::int64_t>(tiling_.tile_tokens, lengths_.mean);
    const auto strips = static_cast<double>(channels) / 64;
    const auto w = static_cast<double>(taps());
    // Gather takes 13 cycles for 64 elements on 2201, and about 3 on 3510.
    const double gather = chip_.arch == 2201 ? 13 : 3;
    const double state =
        strips * (tiling_.state.staged_pitch == 0 ? w / 2 : (w - 1 + tiling_.state.staged_pitch) * gather);
    VectorWork work{7.5, 150 + strips * 8};
    if (chip_.arch == 2201) {
      work = {2 * w + 7, 22 * (7 + w * std::min(strips, static_cast<double>(tokens))) + strips * (w - 1)};
    } else if (taps() != 4 || tokens < 4) {
      work = {4 + 2.5 * w, 150};
    }
    const double token_cycles = strips * work.repeat_cycles;
    tiling_.batch.sequence_cost =
        std::max<std::int64_t>(std::llround((state + 500) / token_cycles), 1);

    const auto all_channels = static_cast<double>(tiling_.channels);
    const double elements = static_cast<double>(lengths_.tokens) * all_channels;
    const double states = static_cast<double>(lengths_.sequences * tiling_.state.rows) * all_channels;
    const double bytes = (elements + states) * static_cast<double>(size_);
    const std::int64_t tiles = passes * lengths_.sequences * ceil_div(lengths_.mean, tokens);
    const std::int64_t units = passes * lengths_.sequences * ceil_div(lengths_.mean, conv_token_unit);
    work.tile_cycles += state * static_cast<double>(passes * lengths_.sequences) / static_cast<double>(tiles);
    const double weights = 400 + strips * w * (tiling_.weight.staged_pitch == 0 ? 2 : gather + 2);
    return choose_blocks({elements, bytes, bytes, work}, units, chip_, [&](std::int64_t blocks) {
      const std::int64_t busiest = ceil_div(units, blocks);
      const std::int64_t touched = ceil_div(passes, blocks) + (passes % blocks != 0 && blocks % passes != 0 ? 1 : 0);
      return Load{static_cast<double>(busiest) / static_cast<double>(units),
                  std::max(ceil_div(tiles * busiest, units), touched),
                  weights * static_cast<double>(touched)};
    });
  }

  const Chip& chip_;
  ConvTiling tiling_;
  Lengths lengths_;
  std::int64_t size_;
  std::int64_t weight_size_;
  std::uint64_t key_;
};

}  // namespace

std::int64_t ub_bytes(const ConvTiling& t) {
  return std::int64_t{t.buffers} * (std::int64_t{t.window_bytes} + t.y_bytes) + t.weight_bytes +
         t.state_bytes + t.staged_bytes + t.read_offset_bytes + t.write_offset_bytes +
         t.wide_bytes + t.sum_bytes;
}

Tiling<ConvTiling> tile_conv(const ops::ConvProblem& problem, const Chip& chip) {
  return ConvTiler(problem, chip).best();
}

}  // namespace fusedops::ascend
