#include "on_host.h"

#include <torch/csrc/stable/library.h>

#include <bit>
#include <cstdint>

#include "simulation.h"

namespace fusedops::python {
namespace {

thread_local bool is_on_npu = false;

void use_npu(bool on) { is_on_npu = on; }

/// From _npu.py, which lets the task queue run dry first.
void* npu_stream() {
  StableIValue result = 0;
  TORCH_ERROR_CODE_CHECK(
      torch_call_dispatcher("fusedops::_npu_stream", "", &result, TORCH_ABI_VERSION));
  return std::bit_cast<void*>(torch::stable::detail::to<std::int64_t>(result));
}

}  // namespace

Context OnHost::context() {
  if (is_on_npu) return {.device = Device::npu(), .stream = npu_stream()};
  Context context{.threads = torch_threads()};
  apply_simulation(context);
  return context;
}

void finish_allocating() {
  if (is_on_npu) npu_stream();
}

STABLE_TORCH_LIBRARY_FRAGMENT(fusedops, m) {
  m.def("_use_npu(bool on) -> ()");
  m.def("_is_plain_npu_format(int format) -> bool");
  m.def("_npu_stream() -> int");
}

STABLE_TORCH_LIBRARY_IMPL(fusedops, CompositeExplicitAutograd, m) {
  m.impl("_use_npu", TORCH_BOX(&use_npu));
  m.impl("_is_plain_npu_format", TORCH_BOX(&is_plain_npu_format));
}

}  // namespace fusedops::python
