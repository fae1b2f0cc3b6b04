#pragma once

#include <string_view>

#include "core/backend.h"

namespace fusedops::ops {

/// Checks the context, and gives the back end that serves its device.
Status find_backend(std::string_view op, const Context& context, const core::Backend*& backend);

}  // namespace fusedops::ops
