#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "fusedops/device.h"
#include "harness/case.h"
#include "harness/reference.h"
#include "harness/speed/roof.h"

namespace fusedops::harness {

/// Throws `std::invalid_argument` with the message of a failure.
void require(const Status& status);

/// A case with seeded data in host memory.
///
/// Every byte of every buffer is filled, and outputs have a margin after them, so that a stray
/// write shows. Inputs end where their allocation does, so that ASan sees a stray read.
class Trial {
 public:
  /// Throws `std::invalid_argument` with the operator's own words if the inputs cannot be laid out.
  explicit Trial(Case description, std::uint64_t seed = 0);

  /// About the host memory that making and judging a trial takes. It throws as the constructor
  /// does.
  static double bytes_needed(const Case& c);

  [[nodiscard]] const core::Call& call() const { return call_; }
  /// The same call on copies of `memory()`, which start at these addresses.
  [[nodiscard]] core::Call call_in(const std::vector<void*>& copies) const;

  Status run(const Context& context = {}) const;

  /// All the memory that the tensors lie in.
  [[nodiscard]] std::vector<std::span<std::byte>> memory() const;

  /// Runs once, and checks that the result is right and that no other byte has changed.
  [[nodiscard]] Verdict run_and_judge(const Context& context = {}) const;

  /// The same for a function that leaves the result in `memory()` by other means.
  [[nodiscard]] Verdict judge(const std::function<void()>& call) const;

  /// The memory that the call must read and write, for a case whose tensors have no gaps.
  [[nodiscard]] Traffic traffic() const;

 private:
  struct Free {
    void operator()(std::byte* bytes) const;
  };
  struct Buffer {
    std::unique_ptr<std::byte, Free> bytes;
    std::size_t size;
  };

  void* allocate(DType dtype, std::int64_t count);
  [[nodiscard]] bool is_shared(std::size_t slot) const {
    return case_.tensors[slot].value_or(Layout{}).shared;
  }

  Case case_;
  std::vector<Buffer> buffers_;
  core::Call call_;
};

}  // namespace fusedops::harness
