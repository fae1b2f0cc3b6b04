#include "ops/backends.h"

#include <fmt/format.h>

#include "ascend/sim/backend.h"
#include "ascsim/ascsim.h"
#include "core/checks.h"
#include "cpu/cpu.h"
#include "cpu/threads.h"
#include "cuda/cuda.h"
#include "fusedops/version.h"
#include "npu/npu.h"

namespace fusedops {

Status ops::find_backend(std::string_view op, const Context& context,
                         const core::Backend*& backend) {
  if (context.threads < 0) {
    return core::refuse(op, "threads is {}; expected a positive count, or 0 for OpenMP's",
                        context.threads);
  }
  switch (context.device.kind()) {
    case DeviceKind::cpu: backend = &cpu::backend; break;
    case DeviceKind::cuda: FUSEDOPS_TRY(cuda::find_backend(op, context.device, backend)); break;
    case DeviceKind::sim: backend = &ascend::simulated_backend; break;
    case DeviceKind::npu: backend = &npu::backend; break;
  }
  if (context.report != nullptr) *context.report = {};
  return {};
}

std::vector<Device> available_devices() {
  std::vector<Device> devices(1);
  if (const core::Backend* backend = nullptr;
      cuda::find_backend({}, Device::cuda(), backend).ok()) {
    devices.push_back(Device::cuda());
  }
  for (const ascsim::Chip& chip : ascsim::chips()) {
    if (Device device; Device::parse(fmt::format("sim:{}", chip.name), device).ok()) {
      devices.push_back(device);
    }
  }
  return devices;
}

const char* cpu_vector_target() { return cpu::vector_target(); }

int cpu_threads(const Context& context) { return cpu::thread_limit(context); }

const char* version() { return FUSEDOPS_VERSION; }

}  // namespace fusedops
