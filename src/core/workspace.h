#pragma once

#include <cstddef>
#include <cstdint>

#include "fusedops/tensor.h"

namespace fusedops::core {

/// Scratch memory as a view, for `check_apart`: all the 2-byte elements that it touches.
inline ConstTensorView view_of_workspace(const void* start, std::size_t bytes) {
  const std::size_t odd = reinterpret_cast<std::uintptr_t>(start) % 2;
  return {static_cast<const std::byte*>(start) - odd,
          DType::float16,
          {static_cast<std::int64_t>((odd + bytes + 1) / 2)}};
}

}  // namespace fusedops::core
