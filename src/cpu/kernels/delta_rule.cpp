#include "cpu/kernels/delta_rule.h"

#include <cmath>
#include <numeric>

#include "ops/delta_rule/delta_rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/delta_rule.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include "cpu/kernels/memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {
namespace {

/// Calls `visit(0)` to `visit(n - 1)` in line, so that arrays of vectors stay in registers.
template <std::int64_t n, class Visit>
HWY_INLINE void unrolled(Visit visit) {
  if constexpr (n > 0) {
    unrolled<n - 1>(visit);
    visit(n - 1);
  }
}

/// A row of a strip of the state. Columns are independent, so a strip goes through many tokens
/// while it is in L1. A chunk's sums over it take half of the registers.
constexpr std::int64_t strip_vectors = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;
constexpr std::int64_t strip_size = strip_vectors * lanes;
static_assert(prepared_padding % strip_size == 0);
/// Declare arrays of vectors with braces: their own constructor lacks the target, which NEON needs.
using Strip = std::array<Vec, strip_vectors>;

/// Of `vector(0)`, `vector(1)` and so on.
template <class Vector>
HWY_INLINE Strip make_strip(Vector vector) {
  Strip s{};
  unrolled<strip_vectors>([&](std::int64_t i) FUSEDOPS_INLINE { s[i] = vector(i); });
  return s;
}

HWY_INLINE Strip load_strip(const float* from) {
  return make_strip([=](std::int64_t i)
                        FUSEDOPS_INLINE { return hn::LoadU(F32(), from + i * lanes); });
}

HWY_INLINE void store_strip(const Strip& s, float* to) {
  unrolled<strip_vectors>([&](std::int64_t i)
                              FUSEDOPS_INLINE { hn::StoreU(s[i], F32(), to + i * lanes); });
}

HWY_INLINE Strip repeat(float value) {
  return make_strip([=](std::int64_t) FUSEDOPS_INLINE { return hn::Set(F32(), value); });
}

HWY_INLINE Strip times(float factor, const Strip& s) {
  return make_strip([&](std::int64_t i)
                        FUSEDOPS_INLINE { return hn::Mul(hn::Set(F32(), factor), s[i]); });
}

/// `a * b + c`
HWY_INLINE Strip mul_add(const Strip& a, const Strip& b, const Strip& c) {
  return make_strip([&](std::int64_t i) FUSEDOPS_INLINE { return hn::MulAdd(a[i], b[i], c[i]); });
}

HWY_INLINE float sum_of(const Strip& s) {
  Vec sum = s[0];
  unrolled<strip_vectors - 1>([&](std::int64_t i)
                                  FUSEDOPS_INLINE { sum = hn::Add(sum, s[i + 1]); });
  return hn::GetLane(hn::SumOfLanes(F32(), sum));
}

HWY_INLINE float dot(const float* a, const float* b, std::int64_t count) {
  Strip sum = repeat(0);
  for (std::int64_t i = 0; i < count; i += strip_size) {
    sum = mul_add(load_strip(a + i), load_strip(b + i), sum);
  }
  return sum_of(sum);
}

/// For a row whose sum of squares is beyond float32.
[[gnu::cold]] void normalise_in_float64(float* row, std::int64_t count, double scale) {
  const double squares = std::inner_product(row, row + count, row, 0.0, std::plus(),
                                            [](double a, double b) { return a * b; });
  const double factor = scale / std::sqrt(squares);
  for (std::int64_t i = 0; i < count; ++i) row[i] = static_cast<float>(row[i] * factor);
}

HWY_INLINE void rescale(float* row, std::int64_t count, bool l2norm, float scale) {
  if (l2norm) {
    const double squares = dot(row, row, count);
    if (HWY_UNLIKELY(std::isinf(squares))) return normalise_in_float64(row, count, scale);
    scale = static_cast<float>(scale / std::sqrt(squares + ops::l2norm_eps));
  }
  for (std::int64_t i = 0; i < count; i += strip_size) {
    store_strip(times(scale, load_strip(row + i)), row + i);
  }
}

void prepare_keys(const DeltaTile& shared_tile, bool l2norm, float scale, Overlaps* overlaps) {
  const DeltaTile t = shared_tile;
  for (std::int64_t token = 0; token < t.tokens; ++token) {
    rescale(t.q[token], t.key_size, l2norm, scale);
    rescale(t.k[token], t.key_size, l2norm, 1);
  }
  for (std::int64_t first = 0; first < t.tokens; first += chunk_tokens) {
    Overlaps& o = overlaps[first / chunk_tokens];
    for (std::int64_t i = 0; i < std::min(chunk_tokens, t.tokens); ++i) {
      for (std::int64_t j = 0; j <= i; ++j) {
        o.query_by_key[i][j] = dot(t.q[first + i], t.k[first + j], t.key_size);
        if (j < i) o.key_by_key[i][j] = dot(t.k[first + i], t.k[first + j], t.key_size);
      }
    }
  }
}

/// Prefetches half as many bytes as each of the two passes reads, or nothing.
struct Streaming {
  HWY_INLINE void next() {
    constexpr std::size_t bytes = sizeof(Strip) / 2;
    for (std::size_t i = 0; i < bytes; i += cache_line) prefetch_to_l2(address + i);
    address += bytes;
  }

  std::uintptr_t address;
};
struct NoPrefetch {
  void next() const {}
};

/// `S^T x` for the strip, with each of `vectors` as x.
template <std::size_t n>
HWY_INLINE std::array<Strip, n> project(Rows<float> strip, std::int64_t rows,
                                        std::array<const float*, n> vectors, auto& prefetch) {
  std::array<Strip, n> sums{};
  unrolled<n>([&](std::int64_t i) FUSEDOPS_INLINE { sums[i] = repeat(0); });
#pragma GCC unroll 2
  for (std::int64_t row = 0; row < rows; ++row) {
    const Strip s = load_strip(strip[row]);
    unrolled<n>([&](std::int64_t i)
                    FUSEDOPS_INLINE { sums[i] = mul_add(repeat(vectors[i][row]), s, sums[i]); });
    prefetch.next();
  }
  return sums;
}

/// Finishes a chunk of `n` tokens on a strip, given `S^T k` and `S^T q`.
template <std::size_t n>
HWY_INLINE void advance(Rows<float> strip, std::int64_t rows, const Chunk& c,
                        std::array<const float*, n> keys, std::array<Strip, n> by_key,
                        std::array<Strip, n> by_query, Rows<float> v, auto& prefetch) {
  std::array<Strip, n> d{};
  unrolled<n>([&](std::int64_t i) FUSEDOPS_INLINE {
    Strip error = mul_add(repeat(-c.from_start[i]), by_key[i], load_strip(v[i]));
    Strip o = times(c.from_start[i], by_query[i]);
    unrolled<n>([&](std::int64_t j) FUSEDOPS_INLINE {
      if (j < i) error = mul_add(repeat(-c.decayed.key_by_key[i][j]), d[j], error);
      if (j == i) d[i] = times(c.beta[i], error);
      if (j <= i) o = mul_add(repeat(c.decayed.query_by_key[i][j]), d[j], o);
    });
    store_strip(o, v[i]);
  });
  unrolled<n - 1>([&](std::int64_t j) FUSEDOPS_INLINE { d[j] = times(c.to_end[j], d[j]); });
  const float decay = c.from_start[n - 1];
#pragma GCC unroll 2
  for (std::int64_t row = 0; row < rows; ++row) {
    Strip s = times(decay, load_strip(strip[row]));
    unrolled<n>([&](std::int64_t j)
                    FUSEDOPS_INLINE { s = mul_add(repeat(keys[j][row]), d[j], s); });
    store_strip(s, strip[row]);
    prefetch.next();
  }
}

HWY_INLINE std::array<const float*, chunk_tokens> chunk_of(Rows<float> rows, std::int64_t first) {
  return {rows[first], rows[first + 1], rows[first + 2], rows[first + 3]};
}

void run_chunks(const DeltaTile& shared_tile, Rows<float> state, Upcoming& upcoming) {
  const DeltaTile t = shared_tile;  // A copy, which stores cannot alias.
  const NoPrefetch none;
  for (std::int64_t column = 0; column < t.columns; column += strip_size) {
    const Rows<float> strip{state.data + column, state.pitch};
    for (std::int64_t first = 0; first < t.tokens; first += chunk_tokens) {
      upcoming.next();
      const auto keys = chunk_of(t.k, first);
      const auto by_key = project(strip, t.key_size, keys, none);
      upcoming.next();
      const auto by_query = project(strip, t.key_size, chunk_of(t.q, first), none);
      upcoming.next();
      advance(strip, t.key_size, t.chunks[first / chunk_tokens], keys, by_key, by_query,
              {t.v[first] + column, t.v.pitch}, none);
    }
  }
}

void step(const DeltaTile& shared_tile, Rows<float> state, std::uintptr_t ahead) {
  const DeltaTile t = shared_tile;
  Streaming prefetch{ahead};
  for (std::int64_t column = 0; column < t.columns; column += strip_size) {
    const Rows<float> strip{state.data + column, state.pitch};
    const auto sums = project<2>(strip, t.key_size, {t.k[0], t.q[0]}, prefetch);
    advance<1>(strip, t.key_size, *t.chunks, {t.k[0]}, {sums[0]}, {sums[1]}, {t.v[0] + column, 0},
               prefetch);
  }
}

void step_transposed(const DeltaTile& shared_tile, Rows<float> state, std::uintptr_t ahead) {
  const DeltaTile t = shared_tile;
  const float decay = t.chunks->from_start[0];
  const float beta = t.chunks->beta[0];
  const float query_by_key = t.chunks->decayed.query_by_key[0][0];
  Streaming prefetch{ahead};
  for (std::int64_t column = 0; column < t.columns; ++column) {
    float* s = state[column];
    Strip by_key = repeat(0);
    Strip by_query = repeat(0);
    for (std::int64_t i = 0; i < t.key_size; i += strip_size) {
      by_key = mul_add(load_strip(s + i), load_strip(t.k[0] + i), by_key);
      by_query = mul_add(load_strip(s + i), load_strip(t.q[0] + i), by_query);
      prefetch.next();
    }
    float& v = t.v[0][column];
    const float d = beta * (v - decay * sum_of(by_key));
    v = decay * sum_of(by_query) + query_by_key * d;
    for (std::int64_t i = 0; i < t.key_size; i += strip_size) {
      store_strip(mul_add(repeat(d), load_strip(t.k[0] + i), times(decay, load_strip(s + i))),
                  s + i);
      prefetch.next();
    }
  }
}

DeltaKernels select_delta() { return {prepare_keys, run_chunks, step, step_transposed}; }

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(select_delta);

DeltaKernels delta_kernels() { return HWY_DYNAMIC_DISPATCH(select_delta)(); }

}  // namespace fusedops::cpu
#endif
