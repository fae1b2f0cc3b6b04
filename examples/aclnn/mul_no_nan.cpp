#include <aclnnop/aclnn_mul_no_nan.h>

#include <cmath>

#include "common.h"

int main() {
  const Device device;
  const Tensor x1({2, 2}, {INFINITY, 2, NAN, 4});
  const Tensor x2({2}, {0, 0.5});  // A factor for each column.
  const Tensor out({2, 2}, {1, 1, 1, 1});
  device.run(aclnnMulNoNanGetWorkspaceSize, aclnnMulNoNan, x1, x2, out);
  out.print();
}
