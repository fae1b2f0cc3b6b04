#pragma once

#include <cstdint>

#include "core/binary.h"
#include "cpu/cache.h"

namespace fusedops::cpu {

/// Consecutive elements, or one element that stands for all of them.
struct Input {
  const void* data;
  bool repeated;
};

/// `out[i] = op(a[i], b[i])` for `i < count`. `out` may be exactly `a` or `b`.
using BinaryKernel = void (*)(Input a, Input b, void* out, std::int64_t count, Stores stores);

/// The kernel for the best vector target of this machine.
BinaryKernel binary_kernel(core::BinaryOp op, DType dtype);

}  // namespace fusedops::cpu
