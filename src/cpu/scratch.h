#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include "cpu/cache.h"

namespace fusedops::cpu {

struct AlignedDelete {
  void operator()(float* floats) const { operator delete(floats, std::align_val_t{cache_line}); }
};

/// Floats that start on a cache line, and hold anything.
using Scratch = std::unique_ptr<float, AlignedDelete>;

/// Throws `std::bad_alloc`, so take it before the first write.
inline Scratch allocate_scratch(std::size_t floats) {
  return Scratch(
      static_cast<float*>(operator new(floats * sizeof(float), std::align_val_t{cache_line})));
}

}  // namespace fusedops::cpu
