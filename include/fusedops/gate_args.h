#pragma once

// The options of the gates that have some.

#include <cstdint>

namespace fusedops {

/// As PyTorch's `approximate`.
enum class GeluApproximation : std::uint8_t { none, tanh };

struct ClippedSiluOptions {
  float limit;      ///< 0 or more, and may be infinite. gpt-oss has 7.
  float alpha = 1;  ///< Finite, as is the bias. gpt-oss has 1.702 and 1.
  float bias = 0;
};

}  // namespace fusedops
