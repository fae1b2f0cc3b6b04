#pragma once

#include "tensors.h"

namespace fusedops::python {

/// Where calls run that PyTorch dispatches to the CPU: there, on a simulated chip, or on an NPU if
/// _npu.py has sent them. `OnCuda` is the other such site.
struct OnHost {
  explicit OnHost(Place /*place*/) {}

  static Context context();
  /// False if they may be going elsewhere.
  static bool is_cpu();
};

}  // namespace fusedops::python
