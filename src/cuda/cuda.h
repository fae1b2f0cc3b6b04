#pragma once

// The CUDA back end. A build without it has `absent.cpp` in its place.

#include <string_view>

#include "core/backend.h"

namespace fusedops::cuda {

/// Fails with `StatusCode::unavailable`, and the reason, unless this thread has a GPU to run on.
/// Refuses a device that names another GPU than that one.
Status find_backend(std::string_view op, Device device, const core::Backend*& backend);

}  // namespace fusedops::cuda
