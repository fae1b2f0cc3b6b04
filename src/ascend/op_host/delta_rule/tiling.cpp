#include <algorithm>

#include "ascend/op_host/sequences/batch.h"
#include "ascend/op_host/tiling.h"
#include "ascend/op_host/walk.h"

namespace fusedops::ascend {
namespace {

/// A block of 16-bit elements, and the rows that one call transposes.
constexpr std::int64_t block_halves = 16;

DeltaRuleTiling describe(const ops::DeltaRuleProblem& problem, const Chip& chip) {
  const DeltaRuleInputs& in = problem.in;
  DeltaRuleTiling tiling{};
  tiling.batch = batch_of(problem.sequences, in.q.shape);
  tiling.q = token_strides(in.q);
  tiling.k = token_strides(in.k);
  tiling.v = token_strides(in.v);
  tiling.g = token_strides(in.g);
  tiling.beta = token_strides(in.beta);
  tiling.y = token_strides(problem.out);
  tiling.are_values_innermost = chip.arch == 3510;
  tiling.is_float = {is_float(in.g), is_float(in.beta), is_float(in.A_log), is_float(in.dt_bias),
                     true};
  if (problem.sequences.state) {
    const ConstTensorView state = ops::with_plain_strides(*problem.sequences.state);
    tiling.are_values_innermost = state.strides[3] == 1;
    tiling.slot_stride = state.strides[0];
    tiling.state_head_stride = state.strides[1];
    tiling.state_row_stride = state.strides[tiling.are_values_innermost ? 2 : 3];
    tiling.is_float.state = is_float(state);
  }
  tiling.heads = in.v.shape[2];
  tiling.heads_of_key = tiling.heads / in.q.shape[2];
  tiling.keys = static_cast<std::uint32_t>(in.q.shape[3]);
  tiling.values = static_cast<std::uint32_t>(in.v.shape[3]);
  tiling.scale = problem.scale;
  tiling.has_gates = in.A_log.has_value();
  tiling.l2norm = problem.l2norm;
  return tiling;
}

class DeltaRuleTiler {
 public:
  DeltaRuleTiler(const ops::DeltaRuleProblem& problem, const Chip& chip)
      : chip_(chip),
        tiling_(describe(problem, chip)),
        lengths_(tiling_.batch),
        size_(element_size(problem.in.q.dtype)) {}

  /// The pieces are as large as UB allows, and the batches take what they leave.
  DeltaRuleTiling tile() {
    constexpr std::int64_t least_rows = 4;
    DeltaRuleTiling& t = tiling_;
    const std::int64_t step =
        is_2201() ? 2 * block_halves : 64;  // 3510 computes on whole registers.
    t.state_buffers = is_short() && fits(step, least_rows, 2) ? 2 : 1;
    const std::int64_t most = step * largest_that(max_piece_values / step, [&](std::int64_t steps) {
                                return fits(steps * step, least_rows, t.state_buffers);
                              });
    const std::int64_t values = round_up(ceil_div(t.values, ceil_div(t.values, most)), step);
    const std::int64_t rows = largest_that(
        max_batch_rows, [&](std::int64_t count) { return fits(values, count, t.state_buffers); });
    lay_out(t, values, rows);
    t.value_unit = static_cast<std::uint32_t>(is_short() && !may_starve(values) ? values : step);
    // With one buffer, the state's copies overlap nothing.
    t.batch.sequence_cost = t.state_buffers == 2 ? 1 : 3;
    return t;
  }

  /// For what `tile` gave.
  [[nodiscard]] std::int64_t blocks() const {
    const DeltaRuleTiling& t = tiling_;
    const auto states = static_cast<double>(lengths_.sequences * t.heads) * t.keys * t.values;
    const double stored = t.batch.slots < 0 ? 0 : states * (t.is_float.state ? 4 : 2);
    const auto rows = static_cast<double>(lengths_.tokens * t.heads * size_);
    const double keys = 2.0 * t.keys / static_cast<double>(t.heads_of_key);
    const Effort effort{states, stored + rows * (t.values + keys), stored + rows * t.values,
                        work()};
    const std::int64_t units = lengths_.sequences * t.heads * ceil_div(t.values, t.value_unit);
    const std::int64_t of_piece = t.piece_values / t.value_unit;
    const auto load = [&](std::int64_t count) {
      const std::int64_t busiest = ceil_div(units, count);
      // The core's units may begin anywhere in a head, or only where its pieces would.
      const bool is_even =
          units % count == 0 && (busiest % of_piece == 0 || of_piece % busiest == 0);
      return Load{static_cast<double>(busiest) / static_cast<double>(units),
                  ceil_div(busiest + (is_even ? 0 : of_piece - 1), of_piece), 0};
    };
    return choose_blocks(effort, units, chip_, load).blocks;
  }

 private:
  [[nodiscard]] bool is_2201() const { return chip_.arch == 2201; }
  /// Whether the state is transposed on its way in and out.
  [[nodiscard]] bool is_turned() const { return tiling_.are_values_innermost == is_2201(); }
  /// Whether the states' copies must overlap the arithmetic, although that halves the pieces.
  [[nodiscard]] bool is_short() const { return lengths_.mean <= 16; }

  /// Whether a prompt may hide among the short sequences, with fewer such pieces than there are
  /// cores.
  [[nodiscard]] bool may_starve(std::int64_t piece_values) const {
    const std::int64_t pieces = tiling_.heads * ceil_div(tiling_.values, piece_values);
    return lengths_.longest - lengths_.sequences > 64 && pieces < chip_.vector_cores;
  }

  /// Of a whole sequence, for 64 elements of the state and for a piece.
  [[nodiscard]] VectorWork work() const {
    const auto tokens =
        static_cast<double>(lengths_.tokens) / static_cast<double>(lengths_.sequences);
    const double turning = is_turned() ? 3 : 0;
    if (is_2201()) return {6.3 * tokens + turning, 350 * tokens + 150};
    return {3.7 * tokens + 2 + turning, 130 * tokens + 300};
  }

  [[nodiscard]] bool fits(std::int64_t values, std::int64_t rows, std::uint32_t buffers) const {
    DeltaRuleTiling trial = tiling_;
    trial.state_buffers = buffers;
    lay_out(trial, values, rows);
    return ub_bytes(trial) <= chip_.ub_bytes;
  }

  /// A transposition's rows lie in different banks if they are an odd number of blocks apart, or of
  /// pairs where that cannot be. On 2201 the padding costs a long sequence more than it saves.
  [[nodiscard]] std::uint32_t state_pitch(std::int64_t columns, bool needs_pairs) const {
    const bool pads = is_turned() && (is_short() || !is_2201());
    const std::int64_t odd = needs_pairs ? block_halves : block_halves / 2;
    return static_cast<std::uint32_t>(pads ? columns | odd : columns);
  }

  void lay_out(DeltaRuleTiling& t, std::int64_t values, std::int64_t rows) const {
    const std::int64_t keys = round_up(t.keys, block_halves);
    t.piece_values = static_cast<std::uint32_t>(values);
    t.batch_rows = static_cast<std::uint32_t>(rows);
    t.key_pitch = static_cast<std::uint32_t>(keys);
    t.state_pitch = state_pitch(is_2201() ? keys : values, is_2201());
    t.stored_pitch = state_pitch(t.are_values_innermost ? values : keys, !t.is_float.state);
    const std::int64_t computed = (is_2201() ? values : keys) * t.state_pitch;
    const std::int64_t stored = (t.are_values_innermost ? keys : values) * t.stored_pitch;
    t.state_bytes =
        buffer_for(state_shift + std::max<std::int64_t>({computed, stored, spare_floats(t)}), 4);
    const std::int64_t gates = (2 + 2 * rows) * batch_heads;
    t.staged_bytes = buffer_for(2 * rows * keys * size_ + gates * 4, 1);
    t.key_bytes = buffer_for(8 + 2 * rows * keys, 4);
    t.gate_bytes = buffer_for(gates, 4);
    const std::int64_t tokens = std::min(rows, lengths_.longest);
    t.value_bytes = buffer_for(tokens * values, size_);
    t.wide_value_bytes = buffer_for((tokens + 1) * values, 4);
    // For each value: on 2201 two blocks and S^T k, and on 3510 this token's S^T k and the next's.
    t.work_bytes = buffer_for((is_2201() ? 17 : 2) * values, 4);
  }

  const Chip& chip_;
  DeltaRuleTiling tiling_;
  Lengths lengths_;
  std::int64_t size_;
};

}  // namespace

std::int64_t ub_bytes(const DeltaRuleTiling& t) {
  return std::int64_t{2} * t.state_buffers * t.state_bytes + t.staged_bytes + t.key_bytes +
         t.gate_bytes + std::int64_t{2} * t.value_bytes + t.wide_value_bytes + t.work_bytes;
}

Tiling<DeltaRuleTiling> tile_delta_rule(const ops::DeltaRuleProblem& problem, const Chip& chip) {
  DeltaRuleTiler tiler(problem, chip);
  const DeltaRuleTiling tiling = tiler.tile();
  return {static_cast<std::uint32_t>(tiler.blocks()), key_of(problem.in.q.dtype), tiling};
}

}  // namespace fusedops::ascend
