#pragma once

#include <string>

#include "core/operator.h"

namespace fusedops::python {

/// PyTorch's schema: the inputs, the options, and with `has_out` the outputs that are not
/// statistics. It returns the outputs that it is not given, since torch.compile cannot
/// functionalise a custom operator that returns an alias. Exported programs store these.
std::string schema_of(const core::Operator& op, bool has_out);

/// Whether that overload takes the tensor as an argument.
constexpr bool is_given(const core::Parameter& tensor, bool has_out) {
  return tensor.is_read() || (has_out && tensor.role == core::Role::output);
}

}  // namespace fusedops::python
