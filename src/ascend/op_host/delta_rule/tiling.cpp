#include <algorithm>
#include <cstdlib>

#include "ascend/op_host/sequences/batch.h"
#include "ascend/op_host/tiling.h"
#include "ascend/op_host/walk.h"

namespace fusedops::ascend {
namespace {

/// A block of 16-bit elements, and the rows that one call transposes.
constexpr std::int64_t unit = 16;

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
        size_(element_size(problem.in.q.dtype)),
        key_(key_of(problem.in.q.dtype)) {}

  Tiling<DeltaRuleTiling> best() {
    // A long sequence is worth the largest piece. Short ones are bound by the copies of their
    // states, which must overlap the arithmetic.
    is_short_ = lengths_.mean <= (getenv("SH") ? atoi(getenv("SH")) : 8);
    tiling_.state_buffers = is_short_ ? 2 : 1;
    if (getenv("BUF")) tiling_.state_buffers = atoi(getenv("BUF"));
    const std::int64_t step = is_2201() ? unit : 64;
    constexpr std::int64_t least_rows = 4;
    const std::int64_t most = std::min<std::int64_t>(tiling_.values, max_piece_values);
    std::int64_t piece =
        step * largest_that(ceil_div(most, step), [&](auto n) { return lay_out(n * step, least_rows); });
    piece = round_up(ceil_div(tiling_.values, ceil_div(tiling_.values, piece)), step);
    if (getenv("PV")) piece = atoi(getenv("PV"));
    if (!lay_out(piece, least_rows)) tiling_.state_buffers = 1;
    lay_out(piece, largest_that(max_batch_rows, [&](auto rows) { return lay_out(piece, rows); }));
    tiling_.value_unit = static_cast<std::uint32_t>(is_short_ ? piece : step);
    if (getenv("VU")) tiling_.value_unit = atoi(getenv("VU"));
    tiling_.batch.sequence_cost = 2;
    return {static_cast<std::uint32_t>(choose().blocks), key_, tiling_};
  }

 private:
  [[nodiscard]] bool is_2201() const { return chip_.arch == 2201; }
  [[nodiscard]] bool is_turned() const { return tiling_.are_values_innermost == is_2201(); }

  /// Returns whether it fits.
  bool lay_out(std::int64_t values, std::int64_t rows) {
    DeltaRuleTiling& t = tiling_;
    const std::int64_t keys = round_up(t.keys, unit);
    // With an odd number of blocks or of pairs, the rows of a transposition lie in different banks.
    const auto pitch = [&](std::int64_t columns, std::int64_t odd) {
      return static_cast<std::uint32_t>(is_turned() && is_short_ ? columns | odd : columns);
    };
    t.piece_values = static_cast<std::uint32_t>(values);
    t.batch_rows = static_cast<std::uint32_t>(rows);
    t.key_pitch = static_cast<std::uint32_t>(keys);
    t.value_pitch = static_cast<std::uint32_t>(values);
    t.state_pitch = pitch(is_2201() ? keys : values, unit);
    t.stored_pitch = pitch(t.are_values_innermost ? values : keys, t.is_float.state ? unit / 2 : unit);
    const std::int64_t spare = 72 + 2 * round_up(rows, 4) * (8 + std::clamp<std::int64_t>(keys, 32, 128));
    t.state_bytes = buffer_for(64 + std::max({(is_2201() ? values : keys) * t.state_pitch,
                                              (t.are_values_innermost ? keys : values) * t.stored_pitch, spare}),
                               4);
    const std::int64_t gates = (2 + 2 * rows) * batch_heads;
    t.staged_bytes = buffer_for(2 * rows * keys * size_ + gates * 4, 1);
    t.key_bytes = buffer_for(2 * rows * keys + 8, 4);
    t.gate_bytes = buffer_for(gates, 4);
    const std::int64_t tokens = std::min(rows, lengths_.longest);
    t.value_bytes = buffer_for(tokens * values, size_);
    t.wide_value_bytes = buffer_for(tokens * values, 4);
    t.work_bytes = buffer_for(is_2201() ? 17 * values : values, 4);
    return ub_bytes(t) <= chip_.ub_bytes;
  }

  [[nodiscard]] Choice choose() const {
    const DeltaRuleTiling& t = tiling_;
    const auto states = static_cast<double>(lengths_.sequences * t.heads) * t.keys * t.values;
    const auto mean = static_cast<double>(lengths_.tokens) / static_cast<double>(lengths_.sequences);
    const double rows = static_cast<double>(lengths_.tokens * t.heads * size_);
    const double stored = t.batch.slots < 0 ? 0 : states * (t.is_float.state ? 4 : 2);
    const double turning = is_turned() ? 3 : 0;
    const VectorWork work = is_2201() ? VectorWork{6.3 * mean + turning, 350 * mean + 150}
                                      : VectorWork{3.7 * mean + 3 + turning, 130 * mean + 300};
    const std::int64_t of_head = ceil_div(t.values, t.value_unit);
    const std::int64_t units = lengths_.sequences * t.heads * of_head;
    const Effort effort{states, stored + rows * (t.values + 2.0 * t.keys / static_cast<double>(t.heads_of_key)),
                        stored + rows * t.values, work};
    return choose_blocks(effort, units, chip_, [&](std::int64_t blocks) {
      const std::int64_t busiest = ceil_div(units, blocks);
      const std::int64_t of_piece = t.piece_values / t.value_unit;
      const bool is_ragged = units % blocks != 0 || (busiest % of_piece != 0 && of_piece % busiest != 0);
      return Load{static_cast<double>(busiest) / static_cast<double>(units),
                  ceil_div(busiest + (is_ragged ? of_piece - 1 : 0), of_piece), 0};
    });
  }

  const Chip& chip_;
  DeltaRuleTiling tiling_;
  Lengths lengths_;
  std::int64_t size_;
  std::uint64_t key_;
  bool is_short_ = false;
};

}  // namespace

std::int64_t ub_bytes(const DeltaRuleTiling& t) {
  return std::int64_t{2} * t.state_buffers * t.state_bytes + t.staged_bytes + t.key_bytes +
         t.gate_bytes + std::int64_t{2} * t.value_bytes + t.wide_value_bytes + t.work_bytes;
}

Tiling<DeltaRuleTiling> tile_delta_rule(const ops::DeltaRuleProblem& problem, const Chip& chip) {
  return DeltaRuleTiler(problem, chip).best();
}

}  // namespace fusedops::ascend
