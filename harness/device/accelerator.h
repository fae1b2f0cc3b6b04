#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "fusedops/device.h"

namespace fusedops::harness {

/// A device with memory of its own, and one of its streams. Failures are thrown.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  /// The product's name, such as "NVIDIA H100".
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Context context() const = 0;

  /// Aligned to 64 bytes or more.
  [[nodiscard]] virtual std::shared_ptr<void> allocate(std::size_t bytes) const = 0;

  /// Both copies come after the stream's work, and have ended when they return.
  virtual void upload(std::span<const std::byte> from, void* to) const = 0;
  virtual void download(const void* from, std::span<std::byte> to) const = 0;

  /// Records what `work` puts on the stream, without running it. The result puts it there again.
  [[nodiscard]] virtual std::function<void()> capture(const std::function<void()>& work) const = 0;
};

}  // namespace fusedops::harness
