#include <aclnnop/aclnn_layer_norm_fwd.h>

#include "common.h"

int main() {
  const Device device;
  const Tensor x({1, 4}, {1, 2, 3, 4});
  const Tensor weight({4}, {1, 1, 1, 1});
  const Tensor z({1, 4}, {1, 1, 2, 2});
  const Tensor out({1, 4}, {0, 0, 0, 0});
  const Tensor mean({1}, {0});
  const Tensor rstd({1}, {0});
  device.run(aclnnLayerNormFwdGetWorkspaceSize, aclnnLayerNormFwd, x, weight, /*bias=*/nullptr, z,
             /*eps=*/1e-6, /*groupSize=*/-1, /*normBeforeGate=*/true, /*isRmsNorm=*/false, out,
             mean, rstd);
  out.print();
}
