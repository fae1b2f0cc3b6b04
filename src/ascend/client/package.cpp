#include "ascend/client/package.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

namespace fusedops::npu {
namespace {

/// Where CANN's installer puts a package: in a listed folder, or under its default root.
std::vector<std::string> vendor_folders() {
  std::vector<std::string> folders;
  if (const char* custom = std::getenv("ASCEND_CUSTOM_OPP_PATH")) {
    std::istringstream list(custom);
    for (std::string folder; std::getline(list, folder, ':');) {
      if (!folder.empty()) folders.push_back(folder);
    }
  }
  if (const char* root = std::getenv("ASCEND_OPP_PATH")) {
    folders.push_back(fmt::format("{}/vendors/fusedops", root));
  }
  return folders;
}

/// False for another vendor's package, which may export some of the same names.
bool bind(void* library, Package& p) {
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  p.library = library;
  return find(p.recent_error, "fusedopsRecentErrMsg") && find(p.get_device, "aclrtGetDevice") &&
         find(p.create_tensor, "aclCreateTensor") && find(p.destroy_tensor, "aclDestroyTensor") &&
         find(p.destroy_executor, "aclDestroyAclOpExecutor");
}

}  // namespace

Status find_package(std::string_view op, const Package*& package) {
  static Package loaded;
  static std::atomic<bool> is_loaded;
  static std::mutex searching;
  package = &loaded;
  if (is_loaded) return {};

  const std::scoped_lock lock(searching);
  std::string reasons;
  for (const std::string& folder : vendor_folders()) {
    if (is_loaded) break;
    void* library = dlopen((folder + "/op_api/lib/libcust_opapi.so").c_str(), RTLD_LAZY);
    is_loaded = library != nullptr && bind(library, loaded);
    if (!is_loaded) reasons += fmt::format("\n  {}", dlerror());
  }
  if (is_loaded) return {};
  return {
      StatusCode::unavailable,
      fmt::format(
          "{}: device is npu, but fusedops' operator package is not in ASCEND_CUSTOM_OPP_PATH or "
          "ASCEND_OPP_PATH; build it with `make cann-package` in fusedops' source, and run the "
          "installer that it names{}",
          op, reasons)};
}

}  // namespace fusedops::npu
