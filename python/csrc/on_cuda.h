#pragma once

#include <torch/csrc/stable/accelerator.h>

#include <initializer_list>

#include "tensors.h"

namespace fusedops::python {

/// Makes the GPU of a call's tensors the current one, for as long as it lives.
class OnCuda {
 public:
  /// Refuses tensors on different devices.
  OnCuda(std::string_view op, std::initializer_list<Named> tensors);

  /// With PyTorch's current stream.
  [[nodiscard]] Context context() const;

 private:
  std::int32_t index_;
  torch::stable::accelerator::DeviceGuard guard_;
};

}  // namespace fusedops::python
