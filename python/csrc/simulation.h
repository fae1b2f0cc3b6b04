#pragma once

#include "fusedops/device.h"

namespace fusedops::python {

/// Sends the call to a simulated chip, if the caller is within `fusedops.simulate`.
void apply_simulation(Context& context);

/// In any thread.
bool is_any_simulation_open();

}  // namespace fusedops::python
