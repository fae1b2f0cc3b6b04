#include <aclnnop/aclnn_silu_mul.h>

#include "common.h"

int main() {
  const Device device;
  const Tensor x({2, 2}, {-1, 0, 1, 2});
  const Tensor other({2, 1}, {1, 2});  // A factor for each row.
  const Tensor out({2, 2}, {0, 0, 0, 0});
  device.run(aclnnSiluMulGetWorkspaceSize, aclnnSiluMul, x, other, out);
  out.print();
}
