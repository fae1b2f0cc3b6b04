#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "harness/device/accelerator.h"
#include "harness/trial.h"

namespace fusedops::harness {

/// A trial's memory, byte for byte, on an accelerator.
class Mirror final : private Workspace {
 public:
  Mirror(const Trial& trial, const Accelerator& device);

  void upload() const;
  /// Puts the trial's call on the stream. Throws if it is refused.
  void launch();
  void download() const;

  /// All three, and then the trial's verdict.
  [[nodiscard]] Verdict run_and_judge();

 private:
  void* allocate(std::size_t bytes) override;

  const Trial& trial_;
  const Accelerator& device_;
  std::vector<std::span<std::byte>> host_;
  std::vector<std::shared_ptr<void>> memory_;  ///< One for each of `host_`, and then workspaces.
  core::Call call_;
};

}  // namespace fusedops::harness
