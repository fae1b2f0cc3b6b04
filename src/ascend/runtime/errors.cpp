#include "ascend/runtime/errors.h"

#include <string>
#include <utility>

#include "acl/acl_rt.h"

namespace {

thread_local std::string pending;

}  // namespace

void fusedops::aclnn::report(const char* function, const char* message) noexcept {
  constexpr std::size_t most_kept = 1 << 16;  // For a program that never asks.
  try {
    pending = fmt::format("{}: {}{}{}", function, message, pending.empty() ? "" : "\n",
                          std::string_view(pending).substr(0, most_kept));
  } catch (const std::exception&) {
    pending.clear();  // Out of memory: the code must do alone.
  }
}

const char* aclGetRecentErrMsg() {
  thread_local std::string taken;
  taken = std::exchange(pending, {});
  return taken.empty() ? nullptr : taken.c_str();
}
