#pragma once

// How the library's types are spelt in messages.

#include <string>
#include <string_view>

#include "fusedops/tensor.h"

namespace fusedops::core {

/// "float32", "float16" or "bfloat16"; empty for a value outside the enumeration.
constexpr std::string_view to_text(DType dtype) {
  switch (dtype) {
    case DType::float32: return "float32";
    case DType::float16: return "float16";
    case DType::bfloat16: return "bfloat16";
  }
  return {};
}

/// Such as "[2048, 128]".
std::string to_text(const Dims& dims);

}  // namespace fusedops::core
