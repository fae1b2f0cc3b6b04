// Moving blocks to and from memory. Compiled once for each target.

#if defined(FUSEDOPS_CPU_MEMORY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSEDOPS_CPU_MEMORY_INL_H
#undef FUSEDOPS_CPU_MEMORY_INL_H
#else
#define FUSEDOPS_CPU_MEMORY_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "core/types.h"
#include "cpu/cache.h"
#include "cpu/kernels/block-inl.h"
#include "cpu/kernels/convert-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {

// With float, the element types.
enum class Float16 : std::uint16_t {};
enum class BFloat16 : std::uint16_t {};

/// Calls `use` with a value of the element type.
template <class Use>
auto with_type(DType dtype, Use use) {
  switch (dtype) {
    case DType::float32: return use(float{});
    case DType::float16: return use(Float16{});
    case DType::bfloat16: return use(BFloat16{});
    default: core::no_code_for(dtype);
  }
}

/// How much of a block lies within an array: all of it, or only the first `count` elements.
struct Whole {};
struct Part {
  std::int64_t count;
};

/// Calls `visit(i, Whole or Part)` for each block of `[0, count)`.
template <class Visit>
HWY_INLINE void for_each_block(std::int64_t count, Visit visit) {
  std::int64_t i = 0;
  for (; i + block_size <= count; i += block_size) visit(i, Whole{});
  if (HWY_UNLIKELY(i < count)) visit(i, Part{count - i});
}

/// The elements of a block are in `T`'s own order, which `in_order_of` describes.
template <class T>
HWY_INLINE Block load(const T* from, Whole /*all*/ = {}) {
  if constexpr (std::is_same_v<T, float>) {
    const F32 d;
    return {hn::LoadU(d, from), hn::LoadU(d, from + lanes), hn::LoadU(d, from + 2 * lanes),
            hn::LoadU(d, from + 3 * lanes)};
  } else if constexpr (const auto* bits = reinterpret_cast<const std::uint16_t*>(from);
                       std::is_same_v<T, Float16>) {
    const HalfU16 d;
    return {widen_float16(hn::LoadU(d, bits)), widen_float16(hn::LoadU(d, bits + lanes)),
            widen_float16(hn::LoadU(d, bits + 2 * lanes)),
            widen_float16(hn::LoadU(d, bits + 3 * lanes))};
  } else {
    return widen_bfloat16(hn::LoadU(U16(), bits), hn::LoadU(U16(), bits + 2 * lanes));
  }
}

/// The missing elements are +0.
template <class T>
HWY_INLINE Block load(const T* from, Part part) {
  std::array<T, block_size> padded{};
  std::memcpy(padded.data(), from, part.count * sizeof(T));
  return load(padded.data());
}

template <class T>
HWY_INLINE Block load_repeated(const T* from) {
  if constexpr (std::is_same_v<T, float>) {
    return splat(*from);
  } else {
    std::uint16_t bits = 0;
    std::memcpy(&bits, from, sizeof bits);
    const Vec v = std::is_same_v<T, Float16> ? widen_float16(hn::Set(HalfU16(), bits))
                                             : widen_odd_bfloat16(hn::Set(U16(), bits));
    return {v, v, v, v};
  }
}

/// Arranges a block of consecutive floats as `load` arranges elements of type `T`.
template <class T>
HWY_INLINE Block in_order_of(const Block& b) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    const F32 d;
    return {hn::ConcatEven(d, b.v1, b.v0), hn::ConcatOdd(d, b.v1, b.v0),
            hn::ConcatEven(d, b.v3, b.v2), hn::ConcatOdd(d, b.v3, b.v2)};
  } else {
    return b;
  }
}

/// The same, for floats that are to be stored as `T`. A float32 NaN may have low bits set, which
/// `narrow_to_bfloat16` does not allow.
template <class T>
HWY_INLINE Block from_floats(const Block& b) {
  const auto plain_nan = [](Vec v) FUSEDOPS_INLINE {
    return hn::IfThenElse(hn::IsNaN(v), hn::Set(F32(), std::numeric_limits<float>::quiet_NaN()), v);
  };
  return std::is_same_v<T, BFloat16> ? map(plain_nan, in_order_of<T>(b)) : b;
}

/// Zeroes the elements that lie past the end of the array.
template <class T>
HWY_INLINE Block zero_padding(const Block& block, Whole /*all*/) {
  return block;
}

template <class T>
HWY_INLINE Block zero_padding(const Block& block, Part part) {
  const F32 d;
  const Block index = in_order_of<T>(
      {hn::Iota(d, 0), hn::Iota(d, lanes), hn::Iota(d, 2 * lanes), hn::Iota(d, 3 * lanes)});
  const auto keep = [](Vec i, Vec count, Vec v)
                        FUSEDOPS_INLINE { return hn::IfThenElseZero(hn::Lt(i, count), v); };
  return map(keep, index, splat(static_cast<float>(part.count)), block);
}

/// A streaming store must be aligned to its size, so a misaligned one goes out in halves.
template <class D>
HWY_INLINE void stream_vector(hn::Vec<D> v, D d, hn::TFromD<D>* to) {
  constexpr std::size_t count = hn::MaxLanes(D());
  constexpr std::size_t bytes = count * sizeof *to;
  if constexpr (bytes < stream_alignment) {
    hn::StoreU(v, d, to);
  } else if (bytes == stream_alignment || HWY_LIKELY(is_aligned(to, bytes))) {
    hn::Stream(v, d, to);
  } else if constexpr (bytes > stream_alignment) {
    const hn::Half<D> half;
    stream_vector(hn::LowerHalf(half, v), half, to);
    stream_vector(hn::UpperHalf(half, v), half, to + count / 2);
  }
}

template <class D, class... Vectors>
HWY_INLINE void store_vectors(D d, hn::TFromD<D>* to, Stores stores, Vectors... vectors) {
  constexpr std::size_t count = hn::MaxLanes(D());
  if (stores == Stores::streaming) {
    ((stream_vector(vectors, d, to), to += count), ...);
  } else {
    ((hn::StoreU(vectors, d, to), to += count), ...);
  }
}

/// Rounds to nearest even. Streaming needs `to` aligned to `stream_alignment`.
template <class T>
HWY_INLINE void store(const Block& b, T* to, Whole /*all*/ = {}, Stores stores = Stores::cached) {
  if constexpr (std::is_same_v<T, float>) {
    store_vectors(F32(), to, stores, b.v0, b.v1, b.v2, b.v3);
  } else if constexpr (auto* bits = reinterpret_cast<std::uint16_t*>(to);
                       std::is_same_v<T, Float16>) {
    store_vectors(HalfU16(), bits, stores, narrow_to_float16(b.v0), narrow_to_float16(b.v1),
                  narrow_to_float16(b.v2), narrow_to_float16(b.v3));
  } else {
    store_vectors(U16(), bits, stores, narrow_to_bfloat16(b.v0, b.v1),
                  narrow_to_bfloat16(b.v2, b.v3));
  }
}

template <class T>
HWY_INLINE void store(const Block& block, T* to, Part part, Stores /*cached*/ = Stores::cached) {
  std::array<T, block_size> padded;
  store(block, padded.data());
  std::memcpy(to, padded.data(), part.count * sizeof(T));
}

/// `to = from + offset`, as prepared floats for an input of type `T`.
template <class T, class Parameter>
void prepare(const void* from, std::int64_t count, float offset, float* to) {
  for_each_block(count, [=](std::int64_t i, auto extent) FUSEDOPS_INLINE {
    const Block block = load(static_cast<const Parameter*>(from) + i, extent) + splat(offset);
    store(std::is_same_v<T, Parameter> ? block : from_floats<T>(block), to + i);
  });
}

/// Starts loading the block that lies `bytes` past `from`, which need not be readable.
template <class T>
HWY_INLINE void prefetch(const T* from, std::int64_t bytes) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(from) + bytes;
  for (std::size_t line = 0; line < block_size * sizeof(T); line += cache_line) {
    hwy::Prefetch(reinterpret_cast<const char*>(address + line));  // NOLINT(*-int-to-ptr)
  }
}

/// The same for the block at element `i` of the next rows.
template <class T>
HWY_INLINE void prefetch(const Ahead& ahead, std::int64_t i) {
  for (std::size_t line = 0; line < block_size * sizeof(T); line += cache_line) {
    ahead.prefetch(i * sizeof(T) + line);
  }
}

}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
