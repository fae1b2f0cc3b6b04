#pragma once

// The CUDA back end. A build without it has `absent.cpp` in its place.

#include <string_view>

#include "core/backend.h"

namespace fusedops::cuda {

/// Fails with `StatusCode::unavailable`, and the reason, unless this thread has a GPU to run on.
Status find_backend(std::string_view op, const core::Backend*& backend);

}  // namespace fusedops::cuda
