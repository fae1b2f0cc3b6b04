#include "api/dispatch.h"

#include <fmt/format.h>

#include <new>

#include "ascend/client/client.h"
#include "ascend/sim/backend.h"
#include "ascsim/ascsim.h"
#include "core/checks.h"
#include "cpu/cpu.h"
#include "cpu/threads.h"
#include "cuda/cuda.h"
#include "fusedops/version.h"

namespace fusedops {

core::Runner api::runner_for(const core::Operator& op, DeviceKind kind) {
  switch (kind) {
    case DeviceKind::cpu: return cpu::backend(op);
    case DeviceKind::cuda: return cuda::backend(op);
    case DeviceKind::sim: return ascend::simulated_backend(op);
    case DeviceKind::npu: return npu::backend(op);
  }
  return nullptr;
}

Status api::find_runner(const core::Operator& op, const Context& context, core::Runner& runner) {
  if (context.threads < 0) {
    return core::refuse(op.name, "threads is {}; expected a positive count, or 0 for OpenMP's",
                        context.threads);
  }
  const Device device = context.device;
  if (device.kind() == DeviceKind::cuda) FUSEDOPS_TRY(cuda::check_device(op.name, device));
  runner = runner_for(op, device.kind());
  if (runner != nullptr) return {};
  return {StatusCode::unavailable,
          fmt::format("{}: device is {}, which has no kernel for it; expected a device that "
                      "`fusedops info` lists for it",
                      op.name, device.name())};
}

Status api::run_checked(const core::Call& call, const Context& context) {
  core::Runner runner = nullptr;
  FUSEDOPS_TRY(find_runner(*call.op, context, runner));
  if (context.report != nullptr) *context.report = {};
  try {
    return call.is_empty() ? Status() : runner(call, context);
  } catch (const std::bad_alloc&) {
    return {StatusCode::out_of_memory,
            fmt::format("{}: could not allocate scratch memory", call.op->name)};
  }
}

Status api::run(const core::Call& call, const Context& context) {
  FUSEDOPS_TRY(core::check(call));
  return run_checked(call, context);
}

std::vector<Device> available_devices() {
  std::vector<Device> devices(1);
  if (cuda::check_device({}, Device::cuda()).ok()) devices.push_back(Device::cuda());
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
