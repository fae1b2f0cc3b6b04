#include <fmt/core.h>

#include "cuda/cuda.h"

namespace fusedops::cuda {

core::Runner backend(const core::Operator& /*op*/) { return nullptr; }

Status check_device(std::string_view op, Device /*device*/) {
  return {StatusCode::unavailable,
          fmt::format("{}: device is cuda, for which this build has no back end; expected cpu, "
                      "npu, sim:CHIP, or a build with -DFUSEDOPS_CUDA=ON",
                      op)};
}

}  // namespace fusedops::cuda
