#include "tests/support.h"

#include <fmt/core.h>
#include <hwy/targets.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <cstring>
#include <numeric>

#include "core/shape.h"
#include "core/text.h"
#include "harness/elements.h"
#include "harness/trial.h"

namespace fusedops::tests {

Context simulated(const std::string& chip) {
  Context context{.threads = 2};
  harness::require(Device::parse("sim:" + chip, context.device));
  return context;
}

std::vector<Kernels> all_kernels() {
  std::vector<Kernels> all;
  for (const DType dtype : {DType::float32, DType::float16, DType::bfloat16}) {
    const std::string type = "_" + core::to_text(dtype);
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      // Three threads split work unevenly, and need not be a divisor of anything.
      all.push_back({hwy::TargetName(target) + type, {.threads = 3}, target, dtype});
    }
    all.push_back({"cuda_on_host" + type, {.device = Device::cuda()}, 0, dtype});
    for (const std::string chip : {"910b", "950"}) {
      all.push_back({fmt::format("sim{}{}", chip, type), simulated(chip), 0, dtype});
      all.push_back({fmt::format("sim{}_inexact{}", chip, type), simulated(chip), 0, dtype, true});
    }
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(On, Contract, testing::ValuesIn(all_kernels()),
                         [](const auto& test) { return test.param.name; });

void Contract::SetUp() {
  if (GetParam().is_inexact) setenv("ASCSIM_ULP_SEED", "1", /*overwrite=*/1);
  if (GetParam().cpu_target == 0) return;
  hwy::SetSupportedTargetsForTest(GetParam().cpu_target);
  ASSERT_STREQ(cpu_vector_target(), hwy::TargetName(GetParam().cpu_target));
}

void Contract::TearDown() {
  unsetenv("ASCSIM_ULP_SEED");
  hwy::SetSupportedTargetsForTest(0);
}

harness::Verdict Contract::judge(harness::Case description, std::uint64_t seed) {
  description.dtype = dtype();
  return harness::Trial(description, seed).run_and_judge(context());
}

void Contract::expect_right(const std::vector<harness::Case>& cases) {
  ASSERT_FALSE(cases.empty());
  std::uint64_t seed = 0;
  for (const harness::Case& c : cases) {
    ASSERT_EQ(judge(c, seed++).failure, "")
        << c.op->name << ", " << c.name << ", " << core::to_text(c.shape());
  }
}

harness::Verdict judge_gate(const core::Operator& op, const ConstTensorView& a,
                            const ConstTensorView& b, const ConstTensorView& y) {
  const core::Call call(op, {a, b, y});
  return harness::gate_reference.judge(call, call);
}

harness::Verdict judge_layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                                  const LayerNormOptions& options) {
  const core::Call call = ops::norm_call(in, out, options);
  return harness::norm_reference.judge(call, call);
}

ConstTensorView result_view(const core::Call& call) { return call[call.op->inputs]; }

Tensor::Tensor(DType dtype, const std::vector<double>& values)
    : Tensor(dtype, values, {std::ssize(values)}) {}

Tensor::Tensor(DType dtype, const std::vector<double>& values, const Dims& shape)
    : dtype_(dtype), shape_(shape), storage_(values.size()) {
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    harness::write_element(storage_.data(), dtype, i, values[i]);
  }
}

Tensor Tensor::of_shape(DType dtype, const Dims& shape) {
  return {dtype, std::vector<double>(core::element_count(shape).value_or(0), 7), shape};
}

std::vector<double> Tensor::values() const {
  std::vector<double> values(storage_.size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = harness::read_element(storage_.data(), dtype_, i);
  }
  return values;
}

std::vector<std::uint32_t> bits_of(const ConstTensorView& view) {
  const std::int64_t size = element_size(view.dtype);
  std::vector<std::uint32_t> bits;
  for (std::int64_t index = 0, rows = harness::row_count(view.shape); index < rows; ++index) {
    const harness::Row row(view, view.shape, index);
    for (std::int64_t i = 0, n = harness::row_length(view.shape); i < n; ++i) {
      std::memcpy(&bits.emplace_back(), static_cast<const char*>(view.data) + row.offset(i) * size,
                  size);
    }
  }
  return bits;
}

testing::AssertionResult succeeds(const Status& status) {
  return testing::AssertionResult(status.ok()) << status.message();
}

std::int64_t between(std::int64_t low, std::int64_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

bool one_in(std::int64_t n) { return between(1, n) == n; }

harness::Layout any_layout(const Dims& shape) {
  std::vector<std::size_t> order(shape.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  for (std::int64_t i = one_in(3) ? std::ssize(order) - 1 : 0; i > 0; --i) {
    std::swap(order[i], order[between(0, i)]);
  }
  harness::Layout layout{shape, shape, between(0, 9)};
  std::int64_t stride = one_in(5) ? between(2, 3) : 1;
  for (const std::size_t axis : order) {
    layout.strides[axis] = stride;
    stride = stride * std::max<std::int64_t>(shape[axis], 1) + (one_in(3) ? between(1, 5) : 0);
  }
  return layout;
}

void check_property(const std::function<void()>& property) {
  setenv("RC_PARAMS", "seed=1 max_success=400", /*overwrite=*/0);
  EXPECT_TRUE(rc::check(property));
}

}  // namespace fusedops::tests
