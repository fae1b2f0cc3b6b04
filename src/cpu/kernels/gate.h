#pragma once

#include <cstdint>

#include "cpu/cache.h"
#include "ops/gate/gate.h"

namespace fusedops::cpu {

/// Consecutive elements, or one element that stands for all of them.
struct Input {
  const void* data;
  bool repeated;
};

/// `out[i] = op(a[i], b[i])` for `i < count`. `out` may be exactly `a` or `b`.
using GateKernel = void (*)(Input a, Input b, void* out, std::int64_t count, Stores stores,
                            const ops::GateOptions& options);

struct GateCode {
  GateKernel kernel = nullptr;
  std::int64_t grain = 0;  ///< The elements that repay waking a thread: about 3 us of work.
};

/// For the best vector target of this machine. It has no kernel if the CPU lacks the operator.
GateCode gate_code(const core::Operator& op, DType dtype, const ops::GateOptions& options);

}  // namespace fusedops::cpu
