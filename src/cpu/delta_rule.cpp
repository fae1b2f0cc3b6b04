// The gated delta rule: threads share the heads of all sequences, and their columns if heads are
// few.
//
// A sequence of one token updates a float32 state where it lies, while the next head's arrives. Any
// other takes the head into scratch memory, through tiles of tokens, and back. Only the length and
// the state's innermost axis choose the arithmetic, so nothing else changes a bit.

#include "cpu/kernels/delta_rule.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/float_mode.h"
#include "core/shape.h"
#include "cpu/cpu.h"
#include "cpu/kernels/floats.h"
#include "cpu/scratch.h"
#include "cpu/sequences.h"
#include "cpu/threads.h"

namespace fusedops::cpu {
namespace {

using Problem = ops::DeltaRuleProblem;

static_assert(ops::max_head_size <= max_float_columns);

/// Tokens that are widened at a time, and that a strip of the state goes through.
constexpr std::int64_t tile_tokens = 32;
/// Rows of a state that are transposed at a time, to fill cache lines on the other side.
constexpr std::int64_t band_rows = 16;
/// Bringing a state in and out takes as long as this many tokens.
constexpr std::int64_t state_cost = 8;
/// The elements of a state, times tokens, that repay waking a thread.
constexpr std::int64_t grain = 128 * 1024;

/// Some columns of one head of one sequence.
struct Piece {
  const Sequence* sequence;
  std::int64_t head, column, columns;
};

float softplus(float x) { return x > 20 ? x : std::log1p(std::exp(x)); }

class Worker {
 public:
  /// Rows are an odd number of cache lines apart, so that a strip spreads over the sets of L1.
  static std::int64_t pitch_for(const Problem& p) {
    return padded(std::max(p.in.k.shape[3], p.in.v.shape[3])) +
           std::int64_t{cache_line / sizeof(float)};
  }

  /// q, k and v of a tile, and a head.
  static std::int64_t scratch_size(const Problem& p) {
    return (3 * tile_tokens + pitch_for(p)) * pitch_for(p);
  }

  Worker(const Problem& problem, float* scratch) : p_(problem) {
    const Rows<float> rows{scratch, pitch_for(problem)};
    const auto from = [&](std::int64_t tiles) {
      return Rows<float>{rows[tiles * tile_tokens], rows.pitch};
    };
    tile_ = {0, problem.in.k.shape[3], 0, from(0), from(1), from(2), chunks_.data()};
    head_ = from(3);
  }

  /// `next` is the piece that this thread will run after it, or any other.
  void run(const Piece& piece, const Piece& next) {
    piece_ = piece;
    tile_.columns = piece.columns;
    const Sequence& s = *piece.sequence;
    if (s.slot < 0) {
      return zero_patch(values_of(p_.out, 0), s.length, piece.columns, element_size(p_.out.dtype));
    }
    s.length == 1 ? step(next) : prefill();
  }

 private:
  void step(const Piece& next) {
    const auto [rows, columns] = stored_shape();
    const bool in_place = state_ != nullptr && state_->dtype == DType::float32 &&
                          stored(piece_).stride == 1 && columns == padded(columns);
    const Rows<float> state =
        in_place ? Rows<float>{static_cast<float*>(stored(piece_).data), stored(piece_).pitch}
                 : head_;
    if (!piece_.sequence->has_state) {
      zero(state, rows, padded(columns));
    } else if (!in_place) {
      widen_state(0, rows, head_);
    }
    read_tokens(0, 1);
    {
      const void* ahead =
          state_ == nullptr || next.sequence->slot < 0 ? state.data : stored(next).data;
      const core::FlushingSubnormals flushing;
      (is_transposed_ ? kernels_.step_transposed : kernels_.step)(
          tile_, state, reinterpret_cast<std::uintptr_t>(ahead));
    }
    write_tokens(0, 1);
    if (state_ != nullptr && !in_place) narrow_state(0, rows, head_);
  }

  void prefill() {
    const std::int64_t length = piece_.sequence->length;
    load_head();
    for (std::int64_t first = 0; first < length; first += tile_tokens) {
      const std::int64_t count = std::min(tile_tokens, length - first);
      read_tokens(first, count);
      Upcoming upcoming = upcoming_from(first + count);
      {
        const core::FlushingSubnormals flushing;
        kernels_.run_chunks(tile_, head_, upcoming);
      }
      write_tokens(first, count);
    }
    if (state_ != nullptr) store_head();
  }

  /// Makes a tile of these tokens. The rest of its last chunk changes nothing.
  void read_tokens(std::int64_t first, std::int64_t count) {
    const Sequence& s = *piece_.sequence;
    tile_.tokens = s.length == 1 ? 1 : (count + chunk_tokens - 1) / chunk_tokens * chunk_tokens;
    const auto read = [&](Patch<void> from, Rows<float> to, std::int64_t columns) {
      widen_patch({from.data, from.pitch, from.stride}, p_.in.q.dtype, to, count, columns);
      zero({to[count], to.pitch}, tile_.tokens - count, padded(columns));
    };
    read(keys_of(p_.in.q, first), tile_.q, tile_.key_size);
    read(keys_of(p_.in.k, first), tile_.k, tile_.key_size);
    read(values_of(p_.in.v, first), tile_.v, tile_.columns);
    read_gates(first, count);
    kernels_.prepare(tile_, p_.l2norm, p_.scale);
  }

  void read_gates(std::int64_t first, std::int64_t count) {
    using Floats = std::array<float, padded(tile_tokens)>;
    const Sequence& s = *piece_.sequence;
    const auto per_token = [&](const ConstTensorView& view) {
      Floats floats;
      widen_patch({element_at(view, s.row, s.first + first, piece_.head), 0, view.strides[1]},
                  view.dtype, {floats.data(), 0}, 1, count);
      return floats;
    };
    const auto of_head = [&](const ConstTensorView& view) {
      Floats floats;
      widen_patch({element_at(view, piece_.head), 0, 1}, view.dtype, {floats.data(), 0}, 1, 1);
      return floats[0];
    };
    Floats g = per_token(p_.in.g);
    Floats beta = per_token(p_.in.beta);
    if (p_.in.A_log && p_.in.dt_bias) {
      const float rate = std::exp(of_head(*p_.in.A_log));
      const float bias = of_head(*p_.in.dt_bias);
      for (std::int64_t i = 0; i < count; ++i) {
        g[i] = -rate * softplus(g[i] + bias);
        beta[i] = 1 / (1 + std::exp(-beta[i]));
      }
    }
    for (std::int64_t i = 0; i < tile_.tokens; ++i) {
      Chunk& chunk = chunks_[i / chunk_tokens];
      chunk.decay[i % chunk_tokens] = std::exp(g[i]);
      chunk.beta[i % chunk_tokens] = beta[i];
    }
  }

  void write_tokens(std::int64_t first, std::int64_t count) {
    narrow_patch({tile_.v.data, tile_.v.pitch}, values_of(p_.out, first), p_.out.dtype, count,
                 tile_.columns);
  }

  /// The next tile. A head's rows are short and far apart, so the hardware does not foresee them.
  [[nodiscard]] Upcoming upcoming_from(std::int64_t first) const {
    const std::int64_t tokens = std::min(tile_tokens, piece_.sequence->length - first);
    if (tokens == 0) return {};
    const std::int64_t size = element_size(p_.out.dtype);
    const auto rows = [&](Patch<void> patch, std::int64_t columns) {
      return Upcoming::Tensor{reinterpret_cast<std::uintptr_t>(patch.data), patch.pitch * size,
                              columns * size};
    };
    return {{rows(keys_of(p_.in.q, first), tile_.key_size),
             rows(keys_of(p_.in.k, first), tile_.key_size),
             rows(values_of(p_.in.v, first), tile_.columns),
             rows(values_of(p_.out, first), tile_.columns)},
            tokens};
  }

  /// With a row for each element of a key. A band of a transposed state passes through the tile.
  void load_head() {
    const auto [rows, columns] = stored_shape();
    if (is_transposed_ || !piece_.sequence->has_state) {
      zero(head_, tile_.key_size, padded(tile_.columns));
    }
    if (!piece_.sequence->has_state) return;
    if (!is_transposed_) return widen_state(0, rows, head_);
    for (std::int64_t row = 0; row < rows; row += band_rows) {
      const std::int64_t count = std::min(band_rows, rows - row);
      widen_state(row, count, tile_.q);
      copy_patch({tile_.q.data, 1, head_.pitch}, {head_.data + row, head_.pitch, 1}, columns, count,
                 sizeof(float));
    }
  }

  void store_head() {
    const auto [rows, columns] = stored_shape();
    if (!is_transposed_) return narrow_state(0, rows, head_);
    for (std::int64_t row = 0; row < rows; row += band_rows) {
      const std::int64_t count = std::min(band_rows, rows - row);
      copy_patch({head_.data + row, 1, head_.pitch}, {tile_.q.data, head_.pitch, 1}, count, columns,
                 sizeof(float));
      narrow_state(row, count, tile_.q);
    }
  }

  void widen_state(std::int64_t row, std::int64_t rows, Rows<float> to) const {
    const Patch<void> from = stored(piece_, row);
    widen_patch({from.data, from.pitch, from.stride}, state_->dtype, to, rows,
                stored_shape().second);
  }

  void narrow_state(std::int64_t row, std::int64_t rows, Rows<float> from) const {
    narrow_patch({from.data, from.pitch}, stored(piece_, row), state_->dtype, rows,
                 stored_shape().second);
  }

  static void zero(Rows<float> to, std::int64_t rows, std::int64_t columns) {
    for (std::int64_t row = 0; row < rows; ++row) std::fill_n(to[row], columns, 0.0F);
  }

  /// A piece of the state, in rows along its innermost axis.
  [[nodiscard]] Patch<void> stored(const Piece& piece, std::int64_t row = 0) const {
    const auto at = [&](std::int64_t key, std::int64_t value) {
      return element_at(*state_, piece.sequence->slot, piece.head, key, piece.column + value);
    };
    const Dims& strides = state_->strides;
    if (is_transposed_) return {at(0, row), strides[3], strides[2]};
    return {at(row, 0), strides[2], strides[3]};
  }

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> stored_shape() const {
    if (is_transposed_) return {tile_.columns, tile_.key_size};
    return {tile_.key_size, tile_.columns};
  }

  [[nodiscard]] Patch<void> keys_of(const ConstTensorView& view, std::int64_t token) const {
    return tokens_of(view, token, piece_.head / (p_.in.v.shape[2] / view.shape[2]), 0);
  }

  [[nodiscard]] Patch<void> values_of(const ConstTensorView& view, std::int64_t token) const {
    return tokens_of(view, token, piece_.head, piece_.column);
  }

  [[nodiscard]] Patch<void> tokens_of(const ConstTensorView& view, std::int64_t token,
                                      std::int64_t head, std::int64_t column) const {
    const Sequence& s = *piece_.sequence;
    return {element_at(view, s.row, s.first + token, head, column), view.strides[1],
            view.strides[3]};
  }

  const Problem& p_;
  const DeltaKernels kernels_ = delta_kernels();
  const TensorView* state_ = p_.sequences.state ? &*p_.sequences.state : nullptr;
  /// Whether K is the state's innermost axis. An axis of one element has no say.
  const bool is_transposed_ = state_ != nullptr && state_->shape[2] > 1 && state_->shape[3] > 1 &&
                              state_->strides[2] < state_->strides[3];
  Piece piece_{};
  std::array<Chunk, tile_tokens / chunk_tokens> chunks_{};
  DeltaTile tile_{};
  Rows<float> head_;
};

std::int64_t cost_of(const Sequence& s) { return s.slot < 0 ? 1 : s.length + state_cost; }

/// The columns of a piece: all, unless threads would be idle or unevenly busy.
std::int64_t piece_width(const Problem& p, std::int64_t sequences, int threads) {
  const std::int64_t heads = sequences * p.in.v.shape[2];
  const std::int64_t parts = heads % threads == 0 ? 1 : 1 + (4 * threads - 1) / heads;
  return padded(1 + (p.in.v.shape[3] - 1) / parts);
}

}  // namespace

Status run_delta_rule(const Problem& p, const Context& context) {
  std::vector<Sequence> sequences;
  FUSEDOPS_TRY(read_sequences(ops::gated_delta_rule.name, p.sequences, p.out.shape, sequences));
  if (core::is_empty(p.out.shape)) return {};
  const std::int64_t columns = p.out.shape[3];
  const std::int64_t width = piece_width(p, std::ssize(sequences), thread_limit(context));
  const std::int64_t parts = 1 + (columns - 1) / width;
  const std::int64_t pieces = p.out.shape[2] * parts;  // Of each sequence.
  std::int64_t cost = 0;
  for (const Sequence& s : sequences) cost += pieces * cost_of(s);

  const Team team(context, cost, 1 + (grain - 1) / (width * p.in.k.shape[3]));
  const Scratch scratch = allocate_scratch(team.workers() * Worker::scratch_size(p));
  team.run([&](int index, std::int64_t begin, std::int64_t end) {
    Worker worker(p, scratch.get() + index * Worker::scratch_size(p));
    std::optional<Piece> waiting;
    // A thread has the pieces that start within its share of the cost.
    for (std::int64_t start = 0; const Sequence& s : sequences) {
      const auto pieces_before = [&](std::int64_t position) {
        return std::clamp<std::int64_t>((position - start + cost_of(s) - 1) / cost_of(s), 0,
                                        pieces);
      };
      for (std::int64_t i = pieces_before(begin), stop = pieces_before(end); i < stop; ++i) {
        const std::int64_t column = i % parts * width;
        const Piece next{&s, i / parts, column, std::min(width, columns - column)};
        if (waiting) worker.run(*waiting, next);
        waiting = next;
      }
      start += pieces * cost_of(s);
    }
    if (waiting) worker.run(*waiting, *waiting);
  });
  return {};
}

}  // namespace fusedops::cpu
