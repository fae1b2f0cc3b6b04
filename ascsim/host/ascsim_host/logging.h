// CANN's logs. Errors go to the standard error, and the other levels are off.
#pragma once

#include <cinttypes>
#include <cstdarg>
#include <cstdio>

// NOLINTBEGIN(modernize-macro-to-enum, modernize-avoid-variadic-functions): as in CANN.
#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_TYPE_DEBUG 0
enum : std::uint8_t { OP = 63 };

extern "C" {

inline std::int32_t CheckLogLevel(std::int32_t /*module*/, std::int32_t level) {
  return level >= DLOG_ERROR ? 1 : 0;
}
inline std::int32_t AlogCheckDebugLevel(std::uint32_t /*module*/, std::int32_t level) {
  return CheckLogLevel(OP, level);
}

inline void DlogRecord(std::int32_t /*module*/, std::int32_t level, const char* format, ...) {
  if (level < DLOG_ERROR) return;
  std::va_list values;
  va_start(values, format);
  std::vfprintf(stderr, format, values);
  va_end(values);
  std::fputc('\n', stderr);
}
}
// NOLINTEND(modernize-macro-to-enum, modernize-avoid-variadic-functions)

#define AlogRecord(module, type, ...) DlogRecord(module, __VA_ARGS__)
#define REPORT_INNER_ERR_MSG(code, ...) DlogRecord(OP, DLOG_ERROR, __VA_ARGS__)
// Its callers have logged the same in words.
#define REPORT_PREDEFINED_ERR_MSG(...) void()
#define REG_FORMAT_ERROR_MSG(...)

// What the builds of operator repositories define for their logs.
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_TILING"
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#define OPS_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  if ((pointer) == nullptr)                           \
  return DlogRecord(OP, DLOG_ERROR, "%s is null", #pointer), ge::GRAPH_FAILED
