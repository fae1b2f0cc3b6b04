#include <algorithm>
#include <cmath>
#include <limits>

#include "ascend/op_host/sequences/batch.h"
#include "ascend/op_host/tiling.h"
#include "ascend/op_host/walk.h"

namespace fusedops::ascend {
namespace {

/// A tile's pitch is a multiple of this, so that a column of floats stays in its half of the banks.
constexpr std::int64_t channel_unit = 128;
/// A copy has at most 4095 bursts, and on 3510 a 16-bit `Gather` reaches less than 128 KiB.
constexpr std::int64_t max_staged_channels = 4095;
constexpr std::int64_t max_staged_bytes = 128 * 1024;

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
    double least = std::numeric_limits<double>::infinity();
    for (std::int64_t channels = channel_unit; lay_out_tallest(channels) || best.blocks == 0;
         channels = next_width(channels)) {
      tiling_.batch.sequence_cost = sequence_cost();
      if (const Choice choice = choose(); choice.cycles < least) {
        best = {static_cast<std::uint32_t>(choice.blocks), key_, tiling_};
        least = choice.cycles;
      }
      if (channels >= tiling_.channels) break;
    }
    return best;
  }

 private:
  [[nodiscard]] bool is_2201() const { return chip_.arch == 2201; }
  [[nodiscard]] std::int64_t taps() const { return tiling_.weight.rows; }

  /// About half as wide again, and wasting little of its last pass.
  [[nodiscard]] std::int64_t next_width(std::int64_t channels) const {
    const std::int64_t passes = std::max<std::int64_t>(tiling_.channels * 2 / (channels * 3), 1);
    return std::max(round_up(ceil_div(tiling_.channels, passes), channel_unit),
                    channels + channel_unit);
  }

  /// Returns whether it fits.
  bool lay_out(std::int64_t channels, std::int64_t tokens) {
    ConvTiling& t = tiling_;
    const std::int64_t rows = taps() - 1 + tokens;
    const std::int64_t turned = t.state.staged_pitch;
    const std::int64_t state_rows = turned != 0 ? t.state.rows : std::min(t.state.rows, rows);
    const auto bytes = [&](std::int64_t per_channel) {
      return per_channel == 0 ? 0 : buffer_for(channels, per_channel);
    };
    const std::uint32_t shift = is_2201() ? bank_period : 0;
    t.tile_channels = static_cast<std::uint32_t>(channels);
    t.tile_tokens = static_cast<std::uint32_t>(tokens);
    // On 2201 a 16-bit window is free once it is widened, and a prompt's next has time to arrive.
    t.buffers = is_2201() && size_ < 4 && lengths_.mean >= 16 ? 1 : 2;
    // The weights and a float32 bias pass through it too.
    t.window_bytes = bytes(std::max(
        {std::max(rows, state_rows) * size_, taps() * weight_size_, std::int64_t{sizeof(float)}}));
    t.y_bytes = bytes(tokens * size_);
    t.weight_bytes = bytes((taps() + 1) * 4) + shift;
    t.state_bytes = bytes(std::max(turned, state_rows) * size_);
    t.staged_bytes = bytes(std::max(turned * size_, t.weight.staged_pitch * weight_size_));
    t.read_offset_bytes = bytes(t.staged_bytes == 0 ? 0 : 4);
    t.write_offset_bytes = bytes(2 * turned * 4);
    t.wide_bytes = is_2201() && size_ < 4 ? bytes(rows * 4) : 0;
    t.sum_bytes = is_2201() ? bytes(tokens * 4) + shift : 0;
    return ub_bytes(t) <= chip_.ub_bytes && t.staged_bytes <= max_staged_bytes &&
           (t.staged_bytes == 0 || channels <= max_staged_channels);
  }

  bool lay_out_tallest(std::int64_t channels) {
    // Calls cost 3510 little, so there a taller tile would only start and end more slowly.
    const std::int64_t most = std::min<std::int64_t>(lengths_.longest, is_2201() ? 255 : 64);
    std::int64_t tokens = largest_that(most, [&](std::int64_t n) { return lay_out(channels, n); });
    // 3510 takes four at a time.
    if (!is_2201() && tokens > 4 && tokens < most) tokens -= tokens % 4;
    return lay_out(channels, tokens);
  }

  // The rest are rough figures, in cycles, as those of `Speeds` are.

  [[nodiscard]] double repeats_in_a_row() const { return tiling_.tile_channels / 64.0; }
  [[nodiscard]] std::int64_t usual_tokens() const {
    return std::min<std::int64_t>(tiling_.tile_tokens, lengths_.mean);
  }

  [[nodiscard]] VectorWork work() const {
    const auto w = static_cast<double>(taps());
    const double strips = std::min(repeats_in_a_row(), static_cast<double>(usual_tokens()));
    if (is_2201()) return {2 * w + 7, 22 * (7 + w * strips) + repeats_in_a_row() * (w - 1)};
    if (taps() == 4 && usual_tokens() >= 4) return {7.5, 150 + repeats_in_a_row() * 8};
    return {4 + 2.5 * w, 150};
  }

  /// To move so many of its rows into a tile, or out.
  [[nodiscard]] double cycles_to_move(const ChannelRows& source, std::int64_t rows) const {
    const double gather = is_2201() ? 13 : 3;
    return repeats_in_a_row() * static_cast<double>(rows) * (source.staged_pitch == 0 ? 1 : gather);
  }
  [[nodiscard]] double state_cycles() const {
    return cycles_to_move(tiling_.state, tiling_.state.rows + tiling_.state.staged_pitch);
  }

  [[nodiscard]] std::int64_t sequence_cost() const {
    constexpr double calls = 500;
    const double of_token = repeats_in_a_row() * work().repeat_cycles;
    return std::max<std::int64_t>(std::llround((state_cycles() + calls) / of_token), 1);
  }

  [[nodiscard]] Choice choose() const {
    const std::int64_t passes = ceil_div(tiling_.channels, tiling_.tile_channels);
    const std::int64_t tiles_of_one = ceil_div(lengths_.mean, usual_tokens());
    const std::int64_t units_of_one = ceil_div(lengths_.mean, conv_token_unit);
    const std::int64_t units = passes * lengths_.sequences * units_of_one;
    const auto channels = static_cast<double>(tiling_.channels);
    const double elements = static_cast<double>(lengths_.tokens) * channels;
    const double states = static_cast<double>(lengths_.sequences * tiling_.state.rows) * channels;
    const double bytes = (elements + states) * static_cast<double>(size_);
    Effort effort{elements, bytes, bytes, work()};
    effort.vector.tile_cycles += state_cycles() / static_cast<double>(tiles_of_one);
    const double weight_cycles = 400 + cycles_to_move(tiling_.weight, taps());
    return choose_blocks(effort, units, chip_, [&](std::int64_t blocks) {
      const auto busiest = static_cast<double>(ceil_div(units, blocks));
      const bool is_even = passes % blocks == 0 || blocks % passes == 0;
      const std::int64_t touched = ceil_div(passes, blocks) + (is_even ? 0 : 1);
      const double tiles =
          busiest * static_cast<double>(tiles_of_one) / static_cast<double>(units_of_one);
      return Load{busiest / static_cast<double>(units),
                  std::max(static_cast<std::int64_t>(std::ceil(tiles)), touched),
                  weight_cycles * static_cast<double>(touched)};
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
