#include "tests/device/report.h"

#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "core/text.h"
#include "harness/device/mirror.h"
#include "harness/model_cases.h"
#include "tests/cases.h"

namespace fusedops::tests {
namespace {

using harness::Accelerator;
using harness::Case;
using harness::Trial;

harness::Verdict run_directly(const Trial& trial, const Accelerator& device) {
  return harness::Mirror(trial, device).run_and_judge();
}

/// The data arrives only after the capture, and afresh for each replay.
harness::Verdict run_in_a_graph(const Trial& trial, const Accelerator& device) {
  harness::Mirror mirror(trial, device);
  const std::function<void()> replay = device.capture([&] { mirror.launch(); });
  return trial.judge([&] {
    for (int time = 0; time < 2; ++time) {
      mirror.upload();
      replay();
    }
    mirror.download();
  });
}

class Report {
 public:
  Report(const Accelerator& device, const ReportOptions& options)
      : device_(device), options_(options) {}

  void add(std::string_view title, DType dtype, const std::vector<Case>& cases,
           decltype(run_directly)* run = run_directly) {
    int right = 0;
    int refused = 0;
    int failed = 0;
    for (Case c : cases) {
      if (std::ssize(cases) > options_.one_in && seen_++ % options_.one_in != 0) continue;
      c.dtype = dtype;
      const Trial trial(c);
      const std::string_view refusal = options_.refusal ? options_.refusal(c, trial) : "";
      std::string failure;
      try {
        failure = run(trial, device_).failure;
      } catch (const std::exception& error) {
        failure = error.what();
      }
      if (refusal.empty() ? failure.empty() : failure.find(refusal) != std::string::npos) {
        ++(refusal.empty() ? right : refused);
      } else {
        ++failed;
        failures_ += fmt::format("- {}, {}, {}: {}\n", title, core::to_text(dtype), c.name,
                                 failure.empty() ? "not refused" : failure);
      }
    }
    fmt::print("| {} | {} | {} | {} | {} |\n", title, core::to_text(dtype), right, refused, failed);
    std::fflush(stdout);
  }

  [[nodiscard]] const std::string& failures() const { return failures_; }

 private:
  const Accelerator& device_;
  const ReportOptions& options_;
  int seen_ = 0;
  std::string failures_;
};

}  // namespace

bool report_cases(const Accelerator& device, const ReportOptions& options) {
  fmt::print(
      "## Results on {}\n\n| Cases | Type | Right | Refused, as documented | Failed |\n"
      "| --- | --- | --- | --- | --- |\n",
      device.name());
  Report report(device, options);
  const bool is_gpu = device.context().device == Device::cuda();
  for (const DType dtype : {DType::bfloat16, DType::float16, DType::float32}) {
    report.add("Model shapes", dtype, harness::model_cases(7));
    report.add("Elementwise layouts", dtype, elementwise_cases());
    report.add("Norm options", dtype, norm_option_cases());
    report.add("Norm layouts", dtype, norm_layout_cases());
    report.add("Residuals and quantising", dtype, row_cases(/*has_float8=*/is_gpu));
    report.add("Lengths and misalignments", dtype, edge_cases());
    report.add("Graph capture and replay", dtype, harness::model_cases(3), run_in_a_graph);
    if (is_gpu) report.add("Large batches", dtype, norm_batch_cases());
    if (!is_gpu) report.add("With a state, in a graph", dtype, state_cases(), run_in_a_graph);
    if (options.one_in > 1) continue;
    report.add("Every value", dtype, sweep_cases());
    report.add("Large tensors", dtype, large_cases(dtype));
    if (is_gpu) report.add("Model shapes at 512 tokens", dtype, harness::model_cases(512));
  }
  fmt::print("\n{}\n", report.failures().empty() ? "Nothing failed.\n" : report.failures());
  return report.failures().empty();
}

}  // namespace fusedops::tests
