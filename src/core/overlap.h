#pragma once

// Exact tests of whether strided views share memory. The views must be valid and not empty.

#include <cstdint>

#include "fusedops/tensor.h"

namespace fusedops::core {

/// The question is NP-complete, so the search is bounded. Views made by slicing, transposing and
/// reshaping are decided in a few steps; only contrived strides end as `undecided`.
enum class Overlap : std::uint8_t { no, yes, undecided };

/// Whether two views share a byte.
Overlap overlap(const ConstTensorView& a, const ConstTensorView& b);

/// Whether two indices of one view reach the same element.
Overlap self_overlap(const ConstTensorView& view);

/// Whether the two views put every index at the same address. Leading axes of extent 1 do not
/// count.
bool same_elements(const ConstTensorView& a, const ConstTensorView& b);

}  // namespace fusedops::core
