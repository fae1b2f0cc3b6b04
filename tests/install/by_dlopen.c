/* Finds an operator as xLLM does, by dlopen and dlsym. It also shows that the headers are C. */

#include <acl/acl.h>
#include <aclnnop/aclnn_layer_norm_fwd.h>
#include <aclnnop/aclnn_mul_no_nan.h>
#include <aclnnop/aclnn_silu_mul.h>
#include <dlfcn.h>
#include <opdev/op_errno.h>
#include <stdio.h>
#include <stdlib.h>

static void* library;

#define FIND(name) ((__typeof__(&name))dlsym(library, #name))

static aclTensor* describe(int64_t size, float* data) {
  const int64_t stride = 1;
  return FIND(aclCreateTensor)(&size, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &size, 1, data);
}

int main(void) {
  char path[4096];
  snprintf(path, sizeof path, "%s/op_api/lib/libcust_opapi.so", getenv("ASCEND_CUSTOM_OPP_PATH"));
  library = dlopen(path, RTLD_LAZY);
  if (library == NULL) return 1;

  float x[] = {3, -3}, weight[] = {1, 2}, y[2], rstd;
  uint64_t bytes;
  aclOpExecutor* executor;
  if (FIND(aclnnLayerNormFwdGetWorkspaceSize)(
          describe(2, x), describe(2, weight), NULL, NULL, 0, 2, true, true, describe(2, y),
          describe(0, NULL), describe(1, &rstd), &bytes, &executor) != ACLNN_SUCCESS ||
      FIND(aclnnLayerNormFwd)(NULL, bytes, executor, NULL) != ACLNN_SUCCESS) {
    return 1;
  }
  printf("%.3f %.3f %.3f\n", y[0], y[1], rstd);
}
