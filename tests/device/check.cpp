// The table of cases through aclnn, on whichever acl runtime this is linked to: CANN's or
// fusedops-acl. It prints a section of a Markdown report, and exits with 1 if anything failed.

#include <acl/acl.h>
#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/shape.h"
#include "core/text.h"
#include "harness/model_cases.h"
#include "harness/trial.h"
#include "tests/cases.h"

namespace fusedops::tests {
namespace {

using harness::Case;
using harness::Trial;

void require(aclError code) {
  if (code == ACL_SUCCESS) return;
  const char* message = aclGetRecentErrMsg();
  throw std::runtime_error(
      fmt::format("acl error {}: {}", code, message == nullptr ? "" : message));
}

class DeviceMemory final : public Workspace {
 public:
  void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    require(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return blocks_.emplace_back(memory, aclrtFree).get();
  }

 private:
  std::vector<std::unique_ptr<void, decltype(&aclrtFree)>> blocks_;
};

/// A trial's memory, byte for byte, on the device.
class Mirror {
 public:
  explicit Mirror(const Trial& trial)
      : trial_(trial), host_(trial.memory()), tensors_(trial.tensors()) {
    for (const std::span<std::byte> span : host_) {
      device_.push_back(static_cast<std::byte*>(memory_.allocate(span.size())));
    }
    auto& [in, out] = tensors_;
    move(in.x);
    move(in.weight);
    move(out.y);
    if (in.bias) move(*in.bias);
    if (in.z) move(*in.z);
    if (out.mean) move(*out.mean);
    if (out.rstd) move(*out.rstd);
  }

  void upload() const {
    for (std::size_t i = 0; i < host_.size(); ++i) {
      require(aclrtMemcpy(device_[i], host_[i].size(), host_[i].data(), host_[i].size(),
                          ACL_MEMCPY_HOST_TO_DEVICE));
    }
  }

  void launch(aclrtStream stream) {
    harness::require(
        trial_.run(tensors_, {.device = Device::npu(), .stream = stream, .workspace = &memory_}));
  }

  void download(aclrtStream stream) const {
    require(aclrtSynchronizeStream(stream));
    for (std::size_t i = 0; i < host_.size(); ++i) {
      require(aclrtMemcpy(host_[i].data(), host_[i].size(), device_[i], host_[i].size(),
                          ACL_MEMCPY_DEVICE_TO_HOST));
    }
  }

 private:
  template <class View>
  void move(View& view) const {
    const auto address = reinterpret_cast<std::uintptr_t>(view.data);
    view.data = nullptr;
    for (std::size_t i = 0; i < host_.size(); ++i) {
      const std::size_t offset = address - reinterpret_cast<std::uintptr_t>(host_[i].data());
      if (offset < host_[i].size()) view.data = device_[i] + offset;
    }
  }

  const Trial& trial_;
  std::vector<std::span<std::byte>> host_;
  DeviceMemory memory_;
  std::vector<std::byte*> device_;
  harness::Tensors tensors_;
};

std::string run_directly(const Trial& trial, aclrtStream stream) {
  Mirror mirror(trial);
  return trial
      .judge([&] {
        mirror.upload();
        mirror.launch(stream);
        mirror.download(stream);
      })
      .failure;
}

/// The data arrives only after the capture, and afresh for each replay.
std::string run_in_a_graph(const Trial& trial, aclrtStream stream) {
  Mirror mirror(trial);
  aclmdlRI captured = nullptr;
  require(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  try {
    mirror.launch(stream);
  } catch (const std::exception&) {
    aclmdlRICaptureEnd(stream, &captured);
    throw;
  }
  require(aclmdlRICaptureEnd(stream, &captured));
  const std::unique_ptr<void, decltype(&aclmdlRIDestroy)> graph(captured, aclmdlRIDestroy);
  return trial
      .judge([&] {
        for (int replay = 0; replay < 2; ++replay) {
          mirror.upload();
          require(aclmdlRIExecuteAsync(graph.get(), stream));
          require(aclrtSynchronizeStream(stream));
        }
        mirror.download(stream);
      })
      .failure;
}

/// The two things that the contract allows and aclnn refuses.
bool is_beyond_aclnn(const Case& c, const TensorView& y) {
  return c.op == harness::Op::layer_norm_fwd && !core::is_empty(y.shape) &&
         (core::broadcast_stride(y, 0) > 1 ||
          c.norm.options.eps > std::numeric_limits<float>::max());
}

class Report {
 public:
  explicit Report(aclrtStream stream) : stream_(stream) {}

  void add(std::string_view title, DType dtype, const std::vector<Case>& cases,
           decltype(run_directly)* run) {
    int right = 0;
    int refused = 0;
    for (Case c : cases) {
      c.dtype = dtype;
      const Trial trial(c);
      const bool must_refuse = is_beyond_aclnn(c, trial.tensors().out.y);
      std::string failure;
      try {
        failure = run(trial, stream_);
      } catch (const std::exception& error) {
        failure = error.what();
      }
      if (must_refuse ? failure.find("through aclnn") != std::string::npos : failure.empty()) {
        ++(must_refuse ? refused : right);
      } else {
        failures_ += fmt::format("- {}, {}, {}: {}\n", title, core::to_text(dtype), c.name,
                                 failure.empty() ? "not refused" : failure);
      }
    }
    fmt::print("| {} | {} | {} | {} | {} |\n", title, core::to_text(dtype), right, refused,
               std::ssize(cases) - right - refused);
    std::fflush(stdout);
  }

  [[nodiscard]] const std::string& failures() const { return failures_; }

 private:
  aclrtStream stream_;
  std::string failures_;
};

bool check() {
  aclrtStream stream = nullptr;
  require(aclInit(nullptr));
  require(aclrtSetDevice(0));
  require(aclrtCreateStream(&stream));
  const char* chip = aclrtGetSocName();
  fmt::print(
      "## Results through aclnn on {}\n\n| Cases | Type | Right | Refused, as documented | Failed "
      "|\n| --- | --- | --- | --- | --- |\n",
      chip == nullptr ? "an unknown chip" : chip);
  Report report(stream);
  for (const DType dtype : {DType::bfloat16, DType::float16, DType::float32}) {
    report.add("Model shapes", dtype, harness::model_cases(7), run_directly);
    report.add("Elementwise layouts", dtype, elementwise_cases(), run_directly);
    report.add("Norm options", dtype, norm_option_cases(), run_directly);
    report.add("Norm layouts", dtype, norm_layout_cases(), run_directly);
    report.add("Lengths and misalignments", dtype, edge_cases(), run_directly);
    report.add("Large tensors", dtype, large_cases(dtype), run_directly);
    report.add("Graph capture and replay", dtype, harness::model_cases(3), run_in_a_graph);
  }
  fmt::print("\n{}\n", report.failures().empty() ? "Nothing failed.\n" : report.failures());
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  aclFinalize();
  return report.failures().empty();
}

}  // namespace
}  // namespace fusedops::tests

int main() try { return fusedops::tests::check() ? 0 : 1; } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
