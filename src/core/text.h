#pragma once

// How the library's types are spelt in messages.

#include <string>

#include "fusedops/tensor.h"

namespace fusedops::core {

/// Such as "float32", or "code 99" for a value outside the enumeration.
std::string to_text(DType dtype);

/// Such as "[2048, 128]".
std::string to_text(const Dims& dims);

}  // namespace fusedops::core
