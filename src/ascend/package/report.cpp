#include "ascend/aclnn/report.h"

#include "base/err_msg.h"

void fusedops::aclnn::report(const char* function, const char* message) noexcept {
  REPORT_INNER_ERR_MSG("EZ9999", "%s: %s", function, message);
}
