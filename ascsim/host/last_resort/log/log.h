// The commonest of the logging macros of CANN's opbase, for a folder that is built without it.
#pragma once

#include "ascsim_host.h"

#define OP_LOGE(name, ...) DlogRecord(OP, DLOG_ERROR, __VA_ARGS__)
#define OP_LOGW(...) void()
#define OP_LOGI(...) void()
#define OP_LOGD(...) void()

#define OP_CHECK_IF(condition, log, leave) \
  do {                                     \
    if (condition) {                       \
      log;                                 \
      leave;                               \
    }                                      \
  } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT OPS_CHECK_NULL_WITH_CONTEXT
