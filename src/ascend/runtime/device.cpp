#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>

#include "acl/acl_rt.h"
#include "ascend/runtime/errors.h"
#include "ascend/runtime/runtime.h"

namespace fusedops::acl {
namespace {

std::mutex mutex;
std::optional<Device> initialised;
std::atomic<int> device_users;

Device from_environment(int error_code) {
  const char* name = std::getenv("FUSEDOPS_DEVICE");
  Device device;
  if (name == nullptr || *name == 0) return device;
  if (!Device::parse(name, device).ok() ||
      (device.kind() != DeviceKind::cpu && device.kind() != DeviceKind::sim)) {
    throw Error(
        error_code,
        "FUSEDOPS_DEVICE is '{}'; expected cpu, or sim:CHIP with a chip such as 910b or 950", name);
  }
  return device;
}

void check_id(std::int32_t id) {
  if (id != 0) {
    throw Error(ACL_ERROR_RT_INVALID_DEVICEID, "deviceId is {}; expected 0, the only device", id);
  }
}

}  // namespace

Device chosen_device(int error_code) {
  const std::scoped_lock lock(mutex);
  return initialised ? *initialised : from_environment(error_code);
}

void require_device() {
  if (device_users == 0) {
    throw Error(ACL_ERROR_RT_CONTEXT_NULL, "no device is set; expected aclrtSetDevice first");
  }
}

}  // namespace fusedops::acl

using namespace fusedops::acl;

aclError aclInit(const char* /*configPath*/) {
  return c_call(__func__, [] {
    const std::scoped_lock lock(mutex);
    if (initialised) throw Error(ACL_ERROR_REPEAT_INITIALIZE, "acl is initialised already");
    initialised = from_environment(ACL_ERROR_INVALID_PARAM);
  });
}

aclError aclFinalize() {
  return c_call(__func__, [] {
    const std::scoped_lock lock(mutex);
    if (!initialised) throw Error(ACL_ERROR_REPEAT_FINALIZE, "acl is not initialised");
    initialised.reset();
    device_users = 0;
  });
}

const char* aclrtGetSocName() {
  thread_local std::string name;
  const aclError error =
      c_call(__func__, [] { name = chosen_device(ACL_ERROR_INVALID_PARAM).name(); });
  return error == ACL_SUCCESS ? name.c_str() : nullptr;
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  return c_call(__func__, [&] { *not_null(count, "count") = 1; });
}

aclError aclrtSetDevice(int32_t deviceId) {
  return c_call(__func__, [&] {
    check_id(deviceId);
    chosen_device(ACL_ERROR_INVALID_PARAM);
    ++device_users;
  });
}

aclError aclrtGetDevice(int32_t* deviceId) {
  return c_call(__func__, [&] {
    require_device();
    *not_null(deviceId, "deviceId") = 0;
  });
}

aclError aclrtResetDevice(int32_t deviceId) {
  return c_call(__func__, [&] {
    check_id(deviceId);
    const std::scoped_lock lock(mutex);
    if (device_users > 0) --device_users;
  });
}

aclError aclrtSynchronizeDevice() { return c_call(__func__, require_device); }
