// The table of cases through aclnn, on whichever acl runtime this is linked to: CANN's or
// fusedops-acl. It exits with 1 if anything failed.

#include <acl/acl.h>
#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <limits>
#include <stdexcept>

#include "core/shape.h"
#include "harness/device/mirror.h"
#include "tests/cases.h"
#include "tests/device/report.h"

namespace fusedops::tests {
namespace {

void require(aclError code) {
  if (code == ACL_SUCCESS) return;
  const char* message = aclGetRecentErrMsg();
  throw std::runtime_error(
      fmt::format("acl error {}: {}", code, message == nullptr ? "" : message));
}

class Npu final : public harness::Accelerator {
 public:
  Npu() {
    require(aclInit(nullptr));
    require(aclrtSetDevice(0));
    require(aclrtCreateStream(&stream_));
  }
  ~Npu() override {
    aclrtDestroyStream(stream_);
    aclrtResetDevice(0);
    aclFinalize();
  }
  Npu(const Npu&) = delete;
  Npu& operator=(const Npu&) = delete;

  [[nodiscard]] std::string name() const override {
    const char* chip = aclrtGetSocName();
    return fmt::format("{}, through aclnn", chip == nullptr ? "an unknown chip" : chip);
  }

  [[nodiscard]] Context context() const override {
    return {.device = Device::npu(), .stream = stream_};
  }

  [[nodiscard]] std::shared_ptr<void> allocate(std::size_t bytes) const override {
    void* memory = nullptr;
    require(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return {memory, aclrtFree};
  }

  void upload(std::span<const std::byte> from, void* to) const override {
    require(aclrtSynchronizeStream(stream_));
    require(aclrtMemcpy(to, from.size(), from.data(), from.size(), ACL_MEMCPY_HOST_TO_DEVICE));
  }

  void download(const void* from, std::span<std::byte> to) const override {
    require(aclrtSynchronizeStream(stream_));
    require(aclrtMemcpy(to.data(), to.size(), from, to.size(), ACL_MEMCPY_DEVICE_TO_HOST));
  }

  [[nodiscard]] std::function<void()> capture(const std::function<void()>& work) const override {
    aclmdlRI captured = nullptr;
    require(aclmdlRICaptureBegin(stream_, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    try {
      work();
    } catch (const std::exception&) {
      aclmdlRICaptureEnd(stream_, &captured);
      throw;
    }
    require(aclmdlRICaptureEnd(stream_, &captured));
    return [graph = std::shared_ptr<void>(captured, aclmdlRIDestroy), stream = stream_] {
      require(aclmdlRIExecuteAsync(graph.get(), stream));
    };
  }

 private:
  aclrtStream stream_ = nullptr;
};

bool refuses_sliced_outputs(const Npu& npu) {
  const harness::Layout rows{{2, 8}};
  const harness::Trial trial(gate_case("", rows, rows, harness::Layout{rows.shape, {16, 1}}));
  try {
    static_cast<void>(harness::Mirror(trial, npu).run_and_judge());
  } catch (const std::invalid_argument& error) {
    return std::string_view(error.what()).find("a dense tensor") != std::string_view::npos;
  }
  return false;
}

/// What the contract allows and aclnn refuses.
std::string_view refusal_of_aclnn(const harness::Case& c, const harness::Trial& trial,
                                  bool needs_dense_outputs) {
  const core::Call& call = trial.call();
  if (call.is_empty()) return "";
  const bool is_norm = c.op->family == core::Family::norm;
  bool refused = c.op == &ops::layer_norm_fwd &&
                 ops::norm_options(call).eps > std::numeric_limits<float>::max();
  for (std::size_t slot = 0; slot < c.op->tensors.size(); ++slot) {
    if (!call.tensors[slot] || !c.op->tensors[slot].is_written()) continue;
    const bool has_rows = is_norm && c.op->tensors[slot].role != core::Role::statistic;
    refused = refused || (needs_dense_outputs && !core::is_dense(call[slot])) ||
              (has_rows && core::broadcast_stride(call[slot], 0) > 1);
  }
  return refused ? "through aclnn" : "";
}

}  // namespace
}  // namespace fusedops::tests

int main() try {
  using namespace fusedops::tests;
  const Npu npu;
  const auto refusal = [dense = refuses_sliced_outputs(npu)](const auto& c, const auto& trial) {
    return refusal_of_aclnn(c, trial, dense);
  };
  return report_cases(npu, {.refusal = refusal}) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
