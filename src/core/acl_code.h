#pragma once

#include "fusedops/tensor.h"

namespace fusedops::core {

/// CANN's number for a type, as an `aclDataType` or a `ge::DataType`.
constexpr int acl_code(DType dtype) {
  switch (dtype) {
    case DType::float32: return 0;
    case DType::float16: return 1;
    case DType::bfloat16: return 27;
  }
  return -1;
}

}  // namespace fusedops::core
