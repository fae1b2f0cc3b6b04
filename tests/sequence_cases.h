#pragma once

// Random calls of the two operators that carry a state, for properties.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "harness/case.h"

namespace fusedops::tests {

using Indices = std::vector<std::int64_t>;

inline std::optional<harness::Layout>& tensor(harness::Case& c, std::string_view name) {
  return c.tensors[c.op->slot_of(name)];
}

harness::Case any_conv_case();
harness::Case any_delta_case();
/// Either.
harness::Case any_sequence_case(DType dtype);

}  // namespace fusedops::tests
