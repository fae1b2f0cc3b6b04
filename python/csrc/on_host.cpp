#include "on_host.h"

#include <torch/csrc/stable/library.h>

#include <bit>
#include <cstdint>
#include <optional>

#include "ascend/client/client.h"
#include "ascend/client/torch_npu.h"
#include "simulation.h"

namespace fusedops::python {
namespace {

/// Where this thread's calls go, while _npu.py is sending them to an NPU.
thread_local std::optional<Context> on_npu;

void enter_npu(std::int64_t stream, bool is_queued) {
  Context context{.device = Device::npu(), .stream = std::bit_cast<void*>(stream)};
  if (is_queued) require(npu::find_task_queue("fusedops", context.queue));
  on_npu = context;
}

void leave_npu() { on_npu.reset(); }

bool npu_takes_strides() {
  bool answer = false;
  require(npu::takes_strides(answer));
  return answer;
}

}  // namespace

Context OnHost::context() {
  if (on_npu) return *on_npu;
  Context context{.threads = torch_threads()};
  apply_simulation(context);
  return context;
}

bool OnHost::is_cpu() { return !on_npu && !is_any_simulation_open(); }

STABLE_TORCH_LIBRARY_FRAGMENT(fusedops, m) {
  m.def("_enter_npu(int stream, bool is_queued) -> ()");
  m.def("_leave_npu() -> ()");
  m.def("_npu_takes_strides() -> bool");
  m.def("_is_plain_npu_format(int format) -> bool");
}

STABLE_TORCH_LIBRARY_IMPL(fusedops, CompositeExplicitAutograd, m) {
  m.impl("_enter_npu", TORCH_BOX(&enter_npu));
  m.impl("_leave_npu", TORCH_BOX(&leave_npu));
  m.impl("_npu_takes_strides", TORCH_BOX(&npu_takes_strides));
  m.impl("_is_plain_npu_format", TORCH_BOX(&is_plain_npu_format));
}

}  // namespace fusedops::python
