#pragma once

#include "tensors.h"

namespace fusedops::python {

/// Where calls run that PyTorch dispatches to the CPU: there, on a simulated chip, or on an NPU if
/// _npu.py has sent them. `OnCuda` is the other such site.
struct OnHost {
  explicit OnHost(Place /*place*/) {}

  /// To be asked after the outputs have been allocated.
  static Context context();
};

/// On an NPU, lets what an allocation has left on torch_npu's task queue reach the stream before
/// our kernel does. In deterministic mode that is a fill with NaN.
void finish_allocating();

}  // namespace fusedops::python
