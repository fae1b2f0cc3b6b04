#pragma once

// The gated delta rule on one head's state, in float32.
//
// A token costs three multiply-adds for each element of the state, in S^T k, S^T q and k d^T, and
// one multiplication for its decay. A chunk of tokens shares that multiplication, and the loads and
// stores of the state. With `D(j, i)` the decay after token j up to and including token i:
//
//     d[i] = beta[i] * (v[i] - D(start, i) S^T k[i] - sum over j < i of D(j, i) (k[i].k[j]) d[j])
//     o[i] = D(start, i) S^T q[i] + sum over j <= i of D(j, i) (q[i].k[j]) d[j]
//     S    = D(start, end) S + sum over j of D(j, end) k[j] d[j]^T
//
// Decays are only ever multiplied, so g needs no lower bound, and no sum takes in a later token.

#include <array>
#include <cstdint>

#include "cpu/cache.h"
#include "cpu/kernels/rows.h"

namespace fusedops::cpu {

/// Longer chunks save little more, and their dot products grow with the square.
inline constexpr std::int64_t chunk_tokens = 4;

using PerToken = std::array<float, chunk_tokens>;

/// A chunk's dot products, as `[i][j]` for `j <= i`.
struct Overlaps {
  std::array<PerToken, chunk_tokens> key_by_key, query_by_key;
};

/// What a chunk is to one head.
struct Chunk {
  PerToken beta;
  PerToken from_start, to_end;  ///< `D(start, i)` and `D(j, end)`
  Overlaps decayed;             ///< Times `D(j, i)`.
};

/// Rows of tokens that will soon be wanted, one of each tensor for each call of `next`.
struct Upcoming {
  struct Tensor {
    std::uintptr_t address;
    std::int64_t pitch, length;  ///< In bytes.
  };

  void next() {
    if (tokens-- <= 0) return;
    for (Tensor& t : tensors) {
      for (std::int64_t i = 0; i < t.length; i += cache_line) prefetch_to_l2(t.address + i);
      t.address += t.pitch;
    }
  }

  std::array<Tensor, 4> tensors{};
  std::int64_t tokens = 0;
};

/// One token, or whole chunks. Each row of floats is `padded`, with zeros.
struct DeltaTile {
  std::int64_t tokens;
  std::int64_t key_size;  ///< K
  std::int64_t columns;   ///< Of the state: some of V.
  Rows<float> q, k;
  Rows<float> v;  ///< The output replaces it.
  const Chunk* chunks;
};

struct DeltaKernels {
  /// Normalises the keys and queries if asked to, scales the queries, and finds their overlaps.
  void (*prepare_keys)(const DeltaTile& tile, bool l2norm, float scale, Overlaps* overlaps);
  /// For whole chunks. The state has a row for each element of a key.
  void (*run_chunks)(const DeltaTile& tile, Rows<float> state, Upcoming& upcoming);
  /// The same for one token. Meanwhile it prefetches as many bytes, from `ahead` on.
  void (*step)(const DeltaTile& tile, Rows<float> state, std::uintptr_t ahead);
  /// The same with the state transposed.
  void (*step_transposed)(const DeltaTile& tile, Rows<float> state, std::uintptr_t ahead);
};

/// For the best vector target of this machine. A state's rows are `padded`.
DeltaKernels delta_kernels();

}  // namespace fusedops::cpu
