#pragma once

// The whole public interface. It needs C++17.

// IWYU pragma: begin_exports
#include "fusedops/device.h"
#include "fusedops/layer_norm_args.h"
#include "fusedops/ops.h"
#include "fusedops/rms_norm_args.h"
#include "fusedops/sequence_args.h"
#include "fusedops/status.h"
#include "fusedops/tensor.h"
#include "fusedops/version.h"
// IWYU pragma: end_exports
