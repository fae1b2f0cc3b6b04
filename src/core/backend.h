#pragma once

#include "core/call.h"
#include "fusedops/device.h"
#include "fusedops/status.h"

namespace fusedops::core {

/// Runs a call that is checked and not `is_empty`. A back end gives one for each operator that it
/// has, and null for any other.
using Runner = Status (*)(const Call& call, const Context& context);

/// The runner of code that takes the family's folded problem.
template <auto fold, auto run>
Status folded(const Call& call, const Context& context) {
  return run(fold(call), context);
}

}  // namespace fusedops::core
