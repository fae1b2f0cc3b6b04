#pragma once

#include <memory>

#include "tensors.h"

namespace fusedops::python {

/// Makes the GPU of a call's tensors the current one, for as long as it lives.
class OnCuda {
 public:
  explicit OnCuda(Place place);

  /// With PyTorch's current stream.
  [[nodiscard]] Context context() const;

 private:
  std::int32_t index_;
  // CUDA's own guard. The stable DeviceGuard guards another accelerator if one is registered.
  std::unique_ptr<void, AOTITorchError (*)(void*)> guard_;
};

}  // namespace fusedops::python
