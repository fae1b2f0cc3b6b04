#pragma once

// The CUDA back end. A build without it has `absent.cpp` in its place.

#include <string_view>

#include "core/backend.h"

namespace fusedops::cuda {

core::Runner backend(const core::Operator& op);

/// Fails with `StatusCode::unavailable`, and the reason, unless this thread has a GPU to run on.
/// Refuses a device that names another GPU than that one. It must precede a runner's call.
Status check_device(std::string_view op, Device device);

}  // namespace fusedops::cuda
