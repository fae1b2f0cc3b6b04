#pragma once

// A tensor whose strides the kernels cannot follow goes through a dense copy.

#include <cstddef>
#include <cstring>
#include <vector>

#include "ascend/op_host/tiling.h"
#include "ascsim/detail/cancellation.h"
#include "core/shape.h"
#include "fusedops/device.h"

namespace fusedops::ascend {

/// The constructor and `unpack` throw ascsim::Cancelled if they are asked to end.
class Packed {
 public:
  Packed(const core::Call& call, const Context& context)
      : given_(call), packed_(call), cancellation_(context.cancelled) {
    for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
      if (!call.tensors[slot] || !needs_dense_copy(call, slot)) continue;
      const ConstTensorView& view = call[slot];
      const std::int64_t bytes =
          core::element_count(view.shape).value_or(0) * element_size(view.dtype);
      packed_.tensors[slot] =
          ConstTensorView{copies_.emplace_back(bytes).data(), view.dtype, view.shape};
      if (call.op->tensors[slot].is_read()) copy(view, packed_.writable(slot));
    }
  }

  /// The same call, on the copies.
  [[nodiscard]] const core::Call& call() const { return packed_; }
  [[nodiscard]] bool has_copies() const { return !copies_.empty(); }

  void unpack() {
    for (std::size_t slot = 0; slot < given_.op->tensors.size(); ++slot) {
      if (!given_.tensors[slot] || !given_.op->tensors[slot].is_written()) continue;
      if (needs_dense_copy(given_, slot)) copy(packed_[slot], given_.writable(slot));
    }
  }

 private:
  void copy(const ConstTensorView& from, const TensorView& to) {
    const std::int64_t size = element_size(from.dtype);
    for (std::int64_t i = 0, count = core::element_count(from.shape).value_or(0); i < count; ++i) {
      checkpoint_.pass();
      std::memcpy(
          static_cast<std::byte*>(to.data) + core::offset_of(to.shape, to.strides, i) * size,
          static_cast<const std::byte*>(from.data) +
              core::offset_of(from.shape, from.strides, i) * size,
          size);
    }
  }

  const core::Call& given_;
  core::Call packed_;
  std::vector<std::vector<std::byte>> copies_;
  ascsim::detail::Cancellation cancellation_;
  ascsim::detail::Checkpoint<1 << 14> checkpoint_{cancellation_};
};

}  // namespace fusedops::ascend
