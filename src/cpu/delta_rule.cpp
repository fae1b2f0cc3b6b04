// The gated delta rule: threads share the heads of all sequences, and their columns if heads are
// few.
//
// A sequence of one token updates a float32 state where it lies, while the next head's arrives. Any
// other takes the head into scratch memory, through tiles of tokens, and back. Only the length and
// the state's innermost axis choose the arithmetic, so nothing else changes a bit.

#include "cpu/kernels/delta_rule.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/float_mode.h"
#include "core/shape.h"
#include "cpu/cpu.h"
#include "cpu/head_state.h"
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
/// The most heads that go through a tile together, to share the work on their keys.
constexpr std::int64_t max_group = 4;
/// Bringing a state in and out takes as long as this many tokens.
constexpr std::int64_t state_cost = 8;
/// The elements of a state, times tokens, that repay waking a thread.
constexpr std::int64_t grain = 128 * 1024;

static_assert(HeadState::band_rows <= tile_tokens);

/// Some columns of one head of one sequence.
struct Piece {
  const Sequence* sequence;
  std::int64_t head, column, columns;
};

float softplus(float x) { return x > 20 ? x : std::log1p(std::exp(x)); }

/// From the first `count` tokens' g and beta.
Chunk make_chunk(const Overlaps& overlaps, const float* g, const float* beta, std::int64_t count) {
  Chunk c{};
  for (std::int64_t i = 0; i < count; ++i) {
    const float decay = std::exp(g[i]);
    c.beta[i] = beta[i];
    c.from_start[i] = i == 0 ? decay : decay * c.from_start[i - 1];
    for (std::int64_t j = 0; j <= i; ++j) {
      c.to_end[j] = j == i ? 1 : decay * c.to_end[j];
      c.decayed.key_by_key[i][j] = c.to_end[j] * overlaps.key_by_key[i][j];
      c.decayed.query_by_key[i][j] = c.to_end[j] * overlaps.query_by_key[i][j];
    }
  }
  return c;
}

/// One thread's pieces. It holds each back until it knows the next.
class Worker {
 public:
  /// Rows are an odd number of cache lines apart, so that a strip spreads over the sets of L1.
  static std::int64_t pitch_for(const Problem& p) {
    return padded(std::max(p.in.k.shape[3], p.in.v.shape[3])) + floats_in_line;
  }

  /// q, k and v of a tile, and a group's heads.
  static std::int64_t scratch_size(const Problem& p) {
    const std::int64_t heads = std::min(max_group, p.in.v.shape[2] / p.in.k.shape[2]);
    return (3 * tile_tokens + heads * pitch_for(p)) * pitch_for(p);
  }

  Worker(const Problem& problem, Rows<float> scratch) : p_(problem), scratch_(scratch) {
    tile_ = {
        0, p_.in.k.shape[3], 0, from(0), from(tile_tokens), from(2 * tile_tokens), chunks_.data()};
  }

  void add(const Piece& piece) {
    const Piece& first = group_[0];
    const bool joins = size_ < max_group && size_ > 0 && piece.sequence == first.sequence &&
                       piece.column == first.column && key_head(piece) == key_head(first);
    if (size_ > 0 && !joins) run_group(&piece);
    group_[size_++] = piece;
  }

  void finish() {
    if (size_ > 0) run_group(nullptr);
  }

 private:
  void run_group(const Piece* next) {
    const std::span<const Piece> group(group_.data(), std::exchange(size_, 0));
    const Sequence& s = *group[0].sequence;
    tile_.columns = group[0].columns;
    if (s.slot < 0) {
      for (const Piece& piece : group) {
        zero_patch(values_of(p_.out, piece, 0), s.length, piece.columns,
                   element_size(p_.out.dtype));
      }
    } else if (s.length == 1) {
      read_keys(group[0], 0, 1);
      for (const Piece& piece : group) step(piece, &piece == &group.back() ? next : &piece + 1);
    } else {
      prefill(group);
    }
  }

  void step(const Piece& piece, const Piece* next) {
    const std::optional<HeadState> stored = state_of(&piece);
    const bool turned = p_.sequences.state && is_transposed(*p_.sequences.state);
    const bool in_place = stored && stored->in_place().data != nullptr;
    const Rows<float> state = in_place ? stored->in_place() : head(0);
    if (!stored || !piece.sequence->has_state) {
      zero_rows(state, turned ? piece.columns : tile_.key_size,
                padded(turned ? tile_.key_size : piece.columns));
    } else if (!in_place) {
      stored->load(state);
    }
    read_values(piece, 0, 1);
    {
      const std::optional<HeadState> ahead = state_of(next);
      const core::FlushingSubnormals flushing;
      (turned ? kernels_.step_transposed : kernels_.step)(
          tile_, state, reinterpret_cast<std::uintptr_t>(ahead ? ahead->start() : state.data));
    }
    write_values(piece, 0, 1);
    if (stored && !in_place) stored->store(state);
  }

  void prefill(std::span<const Piece> group) {
    const Sequence& s = *group[0].sequence;
    for (std::int64_t i = 0; const Piece& piece : group) {
      const std::optional<HeadState> stored = s.has_state ? state_of(&piece) : std::nullopt;
      stored ? stored->load_by_key(head(i), tile_.q)
             : zero_rows(head(i), tile_.key_size, padded(piece.columns));
      ++i;
    }
    for (std::int64_t first = 0; first < s.length; first += tile_tokens) {
      const std::int64_t count = std::min(tile_tokens, s.length - first);
      read_keys(group[0], first, count);
      for (std::int64_t i = 0; const Piece& piece : group) {
        read_values(piece, first, count);
        {
          Upcoming upcoming = upcoming_of(piece, first + count, i == 0);
          const core::FlushingSubnormals flushing;
          kernels_.run_chunks(tile_, head(i++), upcoming);
        }
        write_values(piece, first, count);
      }
    }
    for (std::int64_t i = 0; const Piece& piece : group) {
      if (const std::optional<HeadState> stored = state_of(&piece)) {
        stored->store_by_key(head(i++), tile_.q);
      }
    }
  }

  /// Starts a tile of these tokens. Zeros fill its last chunk, and change nothing.
  void read_keys(const Piece& piece, std::int64_t first, std::int64_t count) {
    const bool is_step = piece.sequence->length == 1;
    tile_.tokens = is_step ? 1 : (count + chunk_tokens - 1) / chunk_tokens * chunk_tokens;
    read(keys_of(p_.in.q, piece, first), tile_.q, count, tile_.key_size);
    read(keys_of(p_.in.k, piece, first), tile_.k, count, tile_.key_size);
    kernels_.prepare_keys(tile_, p_.l2norm, p_.scale, overlaps_.data());
  }

  /// Completes it for one head.
  void read_values(const Piece& piece, std::int64_t first, std::int64_t count) {
    using Floats = std::array<float, padded(tile_tokens)>;
    const auto widened = [](const ConstTensorView& view, std::int64_t size, auto... indices) {
      Floats floats;
      widen_patch({element_at(view, indices...), 0, size == 1 ? 1 : view.strides[1]}, view.dtype,
                  {floats.data(), 0}, 1, size);
      return floats;
    };
    const Sequence& s = *piece.sequence;
    read(values_of(p_.in.v, piece, first), tile_.v, count, piece.columns);
    Floats g = widened(p_.in.g, count, s.row, s.first + first, piece.head);
    Floats beta = widened(p_.in.beta, count, s.row, s.first + first, piece.head);
    if (p_.in.A_log && p_.in.dt_bias) {
      const float rate = std::exp(widened(*p_.in.A_log, 1, piece.head)[0]);
      const float bias = widened(*p_.in.dt_bias, 1, piece.head)[0];
      for (std::int64_t i = 0; i < count; ++i) {
        g[i] = -rate * softplus(g[i] + bias);
        beta[i] = 1 / (1 + std::exp(-beta[i]));
      }
    }
    const core::FlushingSubnormals flushing;  // Products of decays are often that small.
    for (std::int64_t i = 0; i < tile_.tokens; i += chunk_tokens) {
      chunks_[i / chunk_tokens] = make_chunk(overlaps_[i / chunk_tokens], &g[i], &beta[i],
                                             std::min(chunk_tokens, tile_.tokens));
    }
  }

  void read(Patch<void> from, Rows<float> to, std::int64_t count, std::int64_t columns) const {
    widen_patch(readable(from), p_.in.q.dtype, to, count, columns);
    zero_rows({to[count], to.pitch}, tile_.tokens - count, padded(columns));
  }

  void write_values(const Piece& piece, std::int64_t first, std::int64_t count) const {
    narrow_patch({tile_.v.data, tile_.v.pitch}, values_of(p_.out, piece, first), p_.out.dtype,
                 count, piece.columns);
  }

  /// The next tile. A head's rows are short and far apart, so the hardware does not foresee them.
  [[nodiscard]] Upcoming upcoming_of(const Piece& piece, std::int64_t first, bool with_keys) const {
    const std::int64_t tokens = std::min(tile_tokens, piece.sequence->length - first);
    if (tokens == 0) return {};
    const auto rows = [size = element_size(p_.out.dtype)](Patch<void> patch, std::int64_t columns) {
      return Upcoming::Tensor{reinterpret_cast<std::uintptr_t>(patch.data), patch.pitch * size,
                              columns * size};
    };
    const std::int64_t keys = with_keys ? tile_.key_size : 0;
    return {{rows(keys_of(p_.in.q, piece, first), keys), rows(keys_of(p_.in.k, piece, first), keys),
             rows(values_of(p_.in.v, piece, first), piece.columns),
             rows(values_of(p_.out, piece, first), piece.columns)},
            tokens};
  }

  [[nodiscard]] std::optional<HeadState> state_of(const Piece* piece) const {
    if (!p_.sequences.state || piece == nullptr || piece->sequence->slot < 0) return std::nullopt;
    return HeadState(*p_.sequences.state, piece->sequence->slot, piece->head, piece->column,
                     piece->columns);
  }

  [[nodiscard]] std::int64_t key_head(const Piece& piece) const {
    return piece.head / (p_.in.v.shape[2] / p_.in.k.shape[2]);
  }

  [[nodiscard]] Patch<void> keys_of(const ConstTensorView& view, const Piece& piece,
                                    std::int64_t token) const {
    return values_of(view, {piece.sequence, key_head(piece), 0, 0}, token);
  }

  static Patch<void> values_of(const ConstTensorView& view, const Piece& piece,
                               std::int64_t token) {
    const Sequence& s = *piece.sequence;
    return {element_at(view, s.row, s.first + token, piece.head, piece.column), view.strides[1],
            view.strides[3]};
  }

  [[nodiscard]] Rows<float> from(std::int64_t row) const { return {scratch_[row], scratch_.pitch}; }
  [[nodiscard]] Rows<float> head(std::int64_t i) const {
    return from(3 * tile_tokens + i * scratch_.pitch);
  }

  const Problem& p_;
  Rows<float> scratch_;
  const DeltaKernels kernels_ = delta_kernels();
  std::array<Piece, max_group> group_{};  // Of one sequence and one key head.
  std::int64_t size_ = 0;
  std::array<Overlaps, tile_tokens / chunk_tokens> overlaps_{};
  std::array<Chunk, tile_tokens / chunk_tokens> chunks_{};
  DeltaTile tile_{};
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
    Worker worker(p, {scratch.get() + index * Worker::scratch_size(p), Worker::pitch_for(p)});
    // A thread has the pieces that start within its share of the cost.
    for (std::int64_t start = 0; const Sequence& s : sequences) {
      const auto pieces_before = [&](std::int64_t position) {
        return std::clamp<std::int64_t>((position - start + cost_of(s) - 1) / cost_of(s), 0,
                                        pieces);
      };
      for (std::int64_t i = pieces_before(begin), stop = pieces_before(end); i < stop; ++i) {
        const std::int64_t column = i % parts * width;
        worker.add({&s, i / parts, column, std::min(width, columns - column)});
      }
      start += pieces * cost_of(s);
    }
    worker.finish();
  });
  return {};
}

}  // namespace fusedops::cpu
