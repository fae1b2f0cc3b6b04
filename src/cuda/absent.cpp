#include <fmt/core.h>

#include "cuda/cuda.h"

namespace fusedops::cuda {

Status find_backend(std::string_view op, Device /*device*/, const core::Backend*& /*backend*/) {
  return {StatusCode::unavailable,
          fmt::format("{}: device is cuda, for which this build has no back end; expected cpu, "
                      "npu, sim:CHIP, or a build with -DFUSEDOPS_CUDA=ON",
                      op)};
}

}  // namespace fusedops::cuda
