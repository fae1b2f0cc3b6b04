#pragma once

// The table of cases on an accelerator, printed as a section of a Markdown report.

#include <functional>
#include <string_view>

#include "harness/device/accelerator.h"
#include "harness/trial.h"

namespace fusedops::tests {

struct ReportOptions {
  /// Of a list that is longer than this, runs only one case in so many; and none of the largest.
  int one_in = 1;
  /// For a case that the device is documented to refuse, words of that refusal; otherwise empty.
  std::function<std::string_view(const harness::Case&, const harness::Trial&)> refusal{};
};

/// Returns whether nothing failed.
bool report_cases(const harness::Accelerator& device, const ReportOptions& options);

}  // namespace fusedops::tests
