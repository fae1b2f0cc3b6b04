#pragma once

// One group of a norm in memory, read and written by the packet.

#include <cstdint>
#include <type_traits>

#include "cuda/kernels/packet.cuh"
#include "cuda/kernels/walk.cuh"
#include "ops/norm/norm.h"

namespace fusedops::cuda {

template <class Real>
struct Constants {
  Real inverse_width, eps;
};

struct NormArgs {
  template <class Real>
  [[nodiscard]] __device__ Constants<Real> constants() const {
    if constexpr (sizeof(Real) == sizeof(float)) {
      return as_floats;
    } else {
      return as_doubles;
    }
  }

  std::int64_t groups;  ///< In all rows.
  std::int64_t width;
  Constants<float> as_floats;  ///< An infinite eps here sends every group to double.
  float weight_offset;
  bool is_rms_norm, is_sigmoid, has_float32_weight;
  ops::Strided<const void> x, z, weight, bias;  ///< z may be a residual.
  ops::Strided<void> y;
  ops::Strided<float> mean, rstd;
  Walk<std::uint64_t, max_rank, ops::LayerNormProblem::tensors> walk;
  Constants<double> as_doubles;
  ops::Strided<void> sum;
  ops::Strided<const void> smooth;
  ops::Strided<float> scale;
  float top;  ///< Of the quantised type.
  bool has_float32_smooth;
};

/// What the launch has found true of every group of every tensor.
enum class Layout : std::uint8_t {
  packets,  ///< It is dense, aligned, and a whole number of packets.
  any,
};

/// The first `count` elements of the packet at `column`.
struct Slot {
  std::int64_t column;
  int count;
};

/// Weights or biases for one packet of x. float32 ones take two packets if x has 16 bits.
using Parameters = Array<Packet, 2>;

/// The quantised elements of one packet of x.
template <class T>
using Codes = std::conditional_t<sizeof(T) == 2, std::uint64_t, std::uint32_t>;

/// The group of this thread's team. A block has `blockDim.y` teams.
__device__ inline std::uint64_t number_of_team() {
  return std::uint64_t{blockIdx.x} * blockDim.y + threadIdx.y;
}

/// `Index` must hold every column that is asked about.
template <class T, Layout layout, class Index = std::int64_t>
class Group {
 public:
  /// A number past the last group gives an empty one.
  __device__ Group(const NormArgs& args, std::uint64_t number)
      : args_(args),
        // NOLINTNEXTLINE(modernize-use-integer-sign-comparison): std::cmp_less is host code.
        width_(number < static_cast<std::uint64_t>(args.groups) ? static_cast<Index>(args.width)
                                                                : 0),
        offsets_(args.walk(number)) {}

  [[nodiscard]] __device__ bool has(Index packet) const { return packet * packet_size<T> < width_; }

  /// For a packet that the group has.
  [[nodiscard]] __device__ Slot slot(Index packet) const {
    const Index column = packet * packet_size<T>;
    const bool whole = layout == Layout::packets || width_ - column >= packet_size<T>;
    return {column, whole ? packet_size<T> : static_cast<int>(width_ - column)};
  }

  [[nodiscard]] __device__ Packet x(Slot slot) const {
    return load<T>(args_.x, offsets_[Problem::of_x], slot);
  }
  [[nodiscard]] __device__ Packet z(Slot slot) const {
    return load<T>(args_.z, offsets_[Problem::of_z], slot);
  }

  [[nodiscard]] __device__ Parameters parameters(ops::Strided<const void> tensor, bool is_float32,
                                                 Slot slot) const {
    const std::int64_t stride = layout == Layout::packets ? 1 : tensor.stride;
    const std::uint64_t offset = offsets_[Problem::of_group] * args_.width * stride;
    if (sizeof(T) == 4 || !is_float32) return {load<T>(tensor, offset, slot)};
    constexpr int half = packet_size<float>;
    return {load<float>(tensor, offset, slot),
            load<float>(tensor, offset, {slot.column + half, slot.count - half})};
  }

  __device__ void store_y(Slot slot, const Packet& packet) const {
    store(args_.y, offsets_[Problem::of_y], slot, packet);
  }
  __device__ void store_sum(Slot slot, const Packet& packet) const {
    store(args_.sum, offsets_[Problem::of_sum], slot, packet);
  }

  /// The first element is the lowest byte.
  __device__ void store_q(Slot slot, Codes<T> codes) const {
    auto* const first = static_cast<std::uint8_t*>(args_.y.data) + offsets_[Problem::of_y];
    if constexpr (layout == Layout::packets) {
      *reinterpret_cast<Codes<T>*>(first + slot.column) = codes;
    } else {
#pragma unroll 1
      for (int i = 0; i < slot.count; ++i, codes >>= 8U) {
        first[(slot.column + i) * args_.y.stride] = static_cast<std::uint8_t>(codes);
      }
    }
  }

  __device__ void store_statistic(ops::Strided<float> tensor, float value) const {
    if (tensor.data != nullptr) tensor.data[offsets_[Problem::of_stats] * tensor.stride] = value;
  }

 private:
  using Problem = ops::LayerNormProblem;

  template <class Element>
  static __device__ bool is_packet(const Element* first, std::int64_t stride, Slot slot) {
    return layout == Layout::packets ||
           (stride == 1 && slot.count >= packet_size<Element> && is_packet_aligned(first));
  }

  /// Elements past the slot's count are zero.
  template <class Element>
  static __device__ Packet load(ops::Strided<const void> tensor, std::uint64_t offset, Slot slot) {
    const Element* first = static_cast<const Element*>(tensor.data) + offset;
    if (is_packet(first, tensor.stride, slot)) return load_packet(first + slot.column);
    return gather<Element>([&](int i) {
      return i < slot.count ? first[(slot.column + i) * tensor.stride] : Element{};
    });
  }

  static __device__ void store(ops::Strided<void> tensor, std::uint64_t offset, Slot slot,
                               const Packet& packet) {
    T* const first = static_cast<T*>(tensor.data) + offset;
    if (is_packet(first, tensor.stride, slot)) return store_packet(first + slot.column, packet);
#pragma unroll
    for (int i = 0; i < packet_size<T>; ++i) {
      if (i < slot.count) first[(slot.column + i) * tensor.stride] = element_of<T>(packet, i);
    }
  }

  const NormArgs& args_;
  Index width_;
  Array<std::uint64_t, Problem::tensors> offsets_;
};

}  // namespace fusedops::cuda
