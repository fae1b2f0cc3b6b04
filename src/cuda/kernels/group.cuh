#pragma once

// One group of a norm in memory, read and written by the packet.

#include <cstdint>
#include <type_traits>

#include "core/layer_norm.h"
#include "cuda/kernels/packet.cuh"
#include "cuda/kernels/walk.cuh"

namespace fusedops::cuda {

/// What a kernel is compiled to assume. Registers decide how many loads a multiprocessor keeps in
/// flight, so the common calls have kernels that spend none on other cases.
///
/// In those, every group of every tensor is dense, aligned and a whole number of packets, there are
/// at most two loops over fewer than 2^31 groups, the weight has the type of x, and a gate is silu.
enum class Form : std::uint8_t {
  rms,  ///< Without a bias.
  layer,
  any,
};

struct NormCall {
  std::int64_t groups;  ///< In all rows.
  std::int64_t width;
  float inverse_width;
  /// rstd = scale / sqrt(variance * scale^2 + scaled_eps). The scale is 1 unless eps is huge.
  float scale, scaled_eps;
  float weight_offset;
  bool is_rms_norm, is_sigmoid, has_float32_weight;
  core::Strided<const void> x, z, weight, bias;
  core::Strided<void> y;
  core::Strided<float> mean, rstd;
};

template <Form form>
struct NormArgs : NormCall {
  using Index = std::conditional_t<form == Form::any, std::uint64_t, std::uint32_t>;

  Walk<Index, form == Form::any ? max_rank : 2, core::LayerNormProblem::tensors> walk;

  [[nodiscard]] __device__ bool is_rms() const {
    return form == Form::any ? is_rms_norm : form == Form::rms;
  }
  [[nodiscard]] __device__ bool has_bias() const {
    return form != Form::rms && bias.data != nullptr;
  }
  template <class T>
  [[nodiscard]] __device__ bool has_wider_weight() const {
    return form == Form::any && sizeof(T) == 2 && has_float32_weight;
  }
};

/// Weights or biases for one packet of x. They take the second packet only if they are wider.
using Parameters = Array<Packet, 2>;

template <class T, Form form>
class Group {
 public:
  using Index = typename NormArgs<form>::Index;

  /// The first `count` elements of the packet at `column`.
  struct Slot {
    Index column;
    int count;
  };

  /// A number past the last group gives an empty one.
  __device__ Group(const NormArgs<form>& args, Index number)
      : args_(args),
        number_(number),
        width_(number < static_cast<Index>(args.groups) ? args.width : 0),
        offsets_(args.walk(number)) {}

  [[nodiscard]] __device__ bool has(Index packet) const { return packet * packet_size<T> < width_; }

  /// For a packet that the group has.
  [[nodiscard]] __device__ Slot slot(Index packet) const {
    const Index column = packet * packet_size<T>;
    const bool whole = form != Form::any || width_ - column >= packet_size<T>;
    return {column, whole ? packet_size<T> : static_cast<int>(width_ - column)};
  }

  [[nodiscard]] __device__ Packet x(Slot slot) const {
    return load<T>(args_.x, offsets_[Problem::of_x], slot);
  }
  [[nodiscard]] __device__ Packet z(Slot slot) const {
    return load<T>(args_.z, offsets_[Problem::of_z], slot);
  }

  [[nodiscard]] __device__ Parameters parameters(core::Strided<const void> tensor,
                                                 Slot slot) const {
    const std::int64_t stride = form == Form::any ? tensor.stride : 1;
    const std::uint64_t offset =
        std::uint64_t{static_cast<Index>(offsets_[Problem::of_group])} * width_ * stride;
    if (!args_.template has_wider_weight<T>()) return {load<T>(tensor, offset, slot)};
    constexpr int half = packet_size<float>;
    return {load<float>(tensor, offset, slot),
            load<float>(tensor, offset, {slot.column + half, slot.count - half})};
  }

  __device__ void store_y(Slot slot, const Packet& packet) const {
    T* const first = static_cast<T*>(args_.y.data) + offsets_[Problem::of_y];
    if (is_packet(first, args_.y.stride, slot)) return store_packet(first + slot.column, packet);
#pragma unroll
    for (int i = 0; i < packet_size<T>; ++i) {
      if (i < slot.count) first[(slot.column + i) * args_.y.stride] = element_of<T>(packet, i);
    }
  }

  __device__ void store_statistics(float mean, float rstd) const {
    if (threadIdx.x != 0 || width_ == 0) return;
    // Found again here, as only one thread of a team needs it.
    const std::uint64_t index = args_.walk(number_)[Problem::of_stats];
    if (form != Form::rms && args_.mean.data != nullptr) {
      args_.mean.data[index * args_.mean.stride] = mean;
    }
    if (args_.rstd.data != nullptr) args_.rstd.data[index * args_.rstd.stride] = rstd;
  }

 private:
  using Problem = core::LayerNormProblem;

  template <class Element>
  static __device__ bool is_packet(const Element* first, std::int64_t stride, Slot slot) {
    return form != Form::any ||
           (stride == 1 && slot.count >= packet_size<Element> && is_packet_aligned(first));
  }

  /// Elements past the slot's count are zero.
  template <class Element>
  static __device__ Packet load(core::Strided<const void> tensor, std::uint64_t offset, Slot slot) {
    const Element* first = static_cast<const Element*>(tensor.data) + offset;
    if (is_packet(first, tensor.stride, slot)) return load_packet(first + slot.column);
    return gather<Element>([&](int i) {
      return i < slot.count ? first[(slot.column + i) * tensor.stride] : Element{};
    });
  }

  const NormArgs<form>& args_;
  Index number_;
  Index width_;
  Array<std::uint64_t, Problem::tensors> offsets_;
};

}  // namespace fusedops::cuda
