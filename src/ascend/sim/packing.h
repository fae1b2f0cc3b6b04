#pragma once

// The norm's kernels need a last stride of 0 or 1. Tensors with a larger one go through dense
// copies.

#include <cstddef>
#include <vector>

#include "ascsim/detail/cancellation.h"
#include "fusedops/device.h"
#include "ops/norm/norm.h"

namespace fusedops::ascend {

class PackedNorm {
 public:
  /// Copies those inputs that need it. This and `unpack` throw ascsim::Cancelled if asked to end.
  PackedNorm(const ops::LayerNormProblem& problem, const Context& context);

  /// The same problem, on the copies.
  [[nodiscard]] const ops::LayerNormProblem& problem() const { return packed_; }
  [[nodiscard]] bool has_copies() const { return !copies_.empty(); }
  /// Copies y to the caller's, if it is a copy.
  void unpack();

 private:
  std::byte* allocate(std::int64_t bytes) { return copies_.emplace_back(bytes).data(); }
  void copy_elements(void* to, std::int64_t to_stride, const void* from, std::int64_t from_stride,
                     std::int64_t count, std::int64_t size);

  const ops::LayerNormProblem& given_;
  ops::LayerNormProblem packed_;
  std::vector<std::vector<std::byte>> copies_;
  ascsim::detail::Cancellation cancellation_;
  ascsim::detail::Checkpoint<1 << 14> checkpoint_{cancellation_};
};

}  // namespace fusedops::ascend
