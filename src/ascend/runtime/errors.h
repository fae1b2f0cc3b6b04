#pragma once

// Inside fusedops-acl a failure is thrown. Each C function turns it into a code and a message.

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>

#include "acl/acl_base.h"
#include "ascend/aclnn/report.h"

namespace fusedops::acl {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  Error(int code, fmt::format_string<const Args&...> format, const Args&... args)
      : std::runtime_error(fmt::format(format, args...)), code_(code) {}

  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

template <class Body>
int c_call(const char* function, Body body) noexcept {
  try {
    body();
    return ACL_SUCCESS;
  } catch (const Error& error) {
    aclnn::report(function, error.what());
    return error.code();
  } catch (const std::exception& error) {
    aclnn::report(function, error.what());
    return ACL_ERROR_INTERNAL_ERROR;
  }
}

template <class T>
T* not_null(T* pointer, std::string_view name, int code = ACL_ERROR_INVALID_PARAM) {
  if (pointer == nullptr) throw Error(code, "{} is null", name);
  return pointer;
}

}  // namespace fusedops::acl
