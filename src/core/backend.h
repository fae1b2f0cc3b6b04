#pragma once

#include "core/call.h"
#include "fusedops/device.h"
#include "fusedops/status.h"

namespace fusedops::core {

/// Runs a call that is checked and not empty.
using Runner = Status (*)(const Call& call, const Context& context);

/// What a kind of device implements: the runner of an operator, or null if it has none.
using Backend = Runner (*)(const Operator& op);

/// The runner of code that takes the family's folded problem.
template <auto fold, auto run>
Status folded(const Call& call, const Context& context) {
  return run(fold(call), context);
}

}  // namespace fusedops::core
