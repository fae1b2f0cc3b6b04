#pragma once

#include "core/binary.h"
#include "core/layer_norm.h"
#include "fusedops/device.h"
#include "fusedops/status.h"

namespace fusedops::core {

/// What a kind of device implements. Problems arrive checked, folded and not empty.
struct Backend {
  Status (*binary)(const BinaryProblem&, const Context&);
  Status (*layer_norm)(const LayerNormProblem&, const Context&);
};

}  // namespace fusedops::core
