#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "fusedops/fusedops.h"
#include "harness/case.h"
#include "harness/reference.h"
#include "tests/cases.h"

namespace fusedops::tests {

/// Kernels under test: a device, and for the CPU one of Highway's targets.
struct Kernels {
  std::string name;
  Context context;
  std::int64_t cpu_target = 0;
  DType dtype = DType::float32;
  bool is_inexact = false;  ///< Whether a simulated Exp, Div and Sqrt are up to 1 ULP off.

  friend std::ostream& operator<<(std::ostream& out, const Kernels& k) { return out << k.name; }
};

Context simulated(const std::string& chip);

/// Every device and vector target of this machine, in each type. A new back end joins here.
std::vector<Kernels> all_kernels();

/// The contract's tests, run on each of `all_kernels()`.
class Contract : public testing::TestWithParam<Kernels> {
 protected:
  void SetUp() override;
  void TearDown() override;

  static DType dtype() { return GetParam().dtype; }
  static const Context& context() { return GetParam().context; }
  static bool has_float8() { return !GetParam().name.starts_with("sim910b"); }

  /// Runs the case in the type under test.
  static harness::Verdict judge(harness::Case description, std::uint64_t seed = 0);
  static void expect_right(const std::vector<harness::Case>& cases);
};

/// A small dense tensor with values that the test chooses.
class Tensor {
 public:
  Tensor(DType dtype, const std::vector<double>& values);
  Tensor(DType dtype, const std::vector<double>& values, const Dims& shape);
  /// Filled with 7.
  static Tensor of_shape(DType dtype, const Dims& shape);

  TensorView view() { return {storage_.data(), dtype_, shape_}; }
  [[nodiscard]] std::vector<double> values() const;

 private:
  DType dtype_;
  Dims shape_;
  std::vector<float> storage_;
};

harness::Verdict judge_gate(const core::Operator& op, const ConstTensorView& a,
                            const ConstTensorView& b, const ConstTensorView& y);
harness::Verdict judge_layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                                  const LayerNormOptions& options);

/// The first output.
ConstTensorView result_view(const core::Call& call);

/// The stored bits of each element, in row-major order.
std::vector<std::uint32_t> bits_of(const ConstTensorView& view);

testing::AssertionResult succeeds(const Status& status);

/// For properties: a number from `low` to `high`, and a chance.
std::int64_t between(std::int64_t low, std::int64_t high);
bool one_in(std::int64_t n);

/// A slice of a permuted tensor, with steps.
harness::Layout any_layout(const Dims& shape);

/// Runs a RapidCheck property. The environment's `RC_PARAMS` can change its seed and length.
void check_property(const std::function<void()>& property);

}  // namespace fusedops::tests
