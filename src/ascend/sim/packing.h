#pragma once

// The norm's kernels need a last stride of 0 or 1. Tensors with a larger one go through dense
// copies.

#include <cstddef>
#include <vector>

#include "core/layer_norm.h"

namespace fusedops::ascend {

class PackedNorm {
 public:
  /// Copies those inputs that need it.
  explicit PackedNorm(const core::LayerNormProblem& problem);

  /// The same problem, on the copies.
  [[nodiscard]] const core::LayerNormProblem& problem() const { return packed_; }
  [[nodiscard]] bool has_copies() const { return !copies_.empty(); }
  /// Copies y to the caller's, if it is a copy.
  void unpack() const;

 private:
  std::byte* allocate(std::int64_t bytes) { return copies_.emplace_back(bytes).data(); }

  const core::LayerNormProblem& given_;
  core::LayerNormProblem packed_;
  std::vector<std::vector<std::byte>> copies_;
};

}  // namespace fusedops::ascend
