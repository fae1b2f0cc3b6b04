// What the Ascend kernels with a state must do besides their contract.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <regex>

#include "ascend/sim/backend.h"
#include "core/shape.h"
#include "harness/model_cases.h"
#include "harness/trial.h"
#include "tests/sequence_cases.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using harness::Case;
using harness::Layout;
using harness::Trial;

class WithStateOn : public testing::TestWithParam<std::string> {
 protected:
  void TearDown() override { unsetenv("ASCSIM_UB_BYTES"); }

  static Context context() { return simulated(GetParam()); }
  static ascend::Chip chip() {
    const ascsim::Chip& chip = ascend::chip_of(context().device);
    return {chip.arch, chip.vector_cores, chip.ub_bytes};
  }

  /// As on a chip, where nothing checks the indices first.
  static Status launch(const Trial& trial, std::optional<std::int64_t> cores = {}) {
    const auto shares = cores ? std::optional(ascend::Shares{*cores, 1}) : std::nullopt;
    return ascend::simulate(trial.call(), context(), shares);
  }

  static LaunchReport report_of(const Trial& trial) {
    LaunchReport report;
    EXPECT_EQ(trial.run_and_judge({.device = context().device, .report = &report}).failure, "");
    return report;
  }
};
INSTANTIATE_TEST_SUITE_P(Chip, WithStateOn, testing::Values("910b", "950"),
                         [](const auto& test) { return test.param; });

Case any_case_with_tokens() {
  for (;;) {
    if (Case c = any_sequence_case(DType::bfloat16); !core::is_empty(c.shape())) return c;
  }
}

TEST_P(WithStateOn, AnyNumberOfCoresSharesOutAnyBatchInLessUb) {
  setenv("ASCSIM_UB_BYTES", "163840", /*overwrite=*/1);
  check_property([] {
    const Trial trial(any_case_with_tokens());
    const std::int64_t cores = between(1, one_in(4) ? chip().vector_cores : 5);
    RC_ASSERT(trial.judge([&] { harness::require(launch(trial, cores)); }).failure == "");
  });
}

/// Cores may then meet in a tensor, which is all that ascsim may find.
TEST_P(WithStateOn, BadIndicesLeadNowhereOutsideTheTensors) {
  check_property([] {
    Case c = any_case_with_tokens();
    const std::array<std::int64_t, 4> wild{INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX};
    for (const char* name : {"offsets", "slots"}) {
      std::optional<Layout>& layout = tensor(c, name);
      for (std::size_t i = 0; layout && i < layout->indices.size(); ++i) {
        if (one_in(2)) layout->indices[i] = one_in(3) ? wild[between(0, 3)] : between(-3, 40);
      }
    }
    const std::string findings = launch(Trial(c), between(1, 5)).message();
    const std::regex kind(R"((error|warning): \[(?!core-conflict|race))");
    RC_ASSERT(!std::regex_search(findings, kind));
    RC_ASSERT(findings.empty() || findings.find("found a fault") != std::string::npos);
  });
}

TEST_P(WithStateOn, ASlotPastTheEndIsPaddingAndAnOffsetPastTheEndIsTheEnd) {
  for (const Case& model : harness::sequence_cases(1)) {
    Case c = harness::as_packed(model, {1, 2});
    tensor(c, "slots") = harness::of_indices({-1, 0});
    const Trial good(c);
    tensor(c, "slots") = harness::of_indices({2, 0});
    tensor(c, "offsets") = harness::of_indices({0, 1, 1000});
    const Trial bad(c);
    ASSERT_TRUE(succeeds(launch(good)));
    ASSERT_TRUE(succeeds(launch(bad)));
    for (const std::size_t slot : {c.op->slot_of("state"), c.op->slot_of("out")}) {
      EXPECT_TRUE(bits_of(bad.call()[slot]) == bits_of(good.call()[slot])) << c.name;
    }
  }
}

TEST_P(WithStateOn, TilingFitsUbAndReadsNoTensor) {
  check_property([] {
    const Trial trial(any_case_with_tokens());
    core::Call call = trial.call();
    for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
      if (!call.tensors[slot]) continue;
      const ConstTensorView view = call[slot];
      const bool is_packed = ascend::needs_dense_copy(call, slot);
      call.tensors[slot].emplace(nullptr, view.dtype, view.shape,
                                 is_packed ? contiguous_strides(view.shape) : view.strides);
    }
    const ascend::Plan plan = ascend::plan_launch(call, chip());
    RC_ASSERT(plan.ub_bytes <= chip().ub_bytes);
    RC_ASSERT(plan.blocks >= 1U && std::cmp_less_equal(plan.blocks, chip().vector_cores));
  });
}

TEST_P(WithStateOn, TheModelsBatchesNeedNoDenseCopy) {
  for (const Case& c : state_cases()) EXPECT_FALSE(report_of(Trial(c)).packed) << c.name;
}

TEST_P(WithStateOn, AConvolutionsStateMayBeLongerThanUbHolds) {
  for (const std::int64_t kept : {ascend::max_turned_rows, std::int64_t{1000}}) {
    for (const bool is_turned : {false, true}) {
      Case c(ops::causal_conv1d,
             {Layout{{2, 5, 300}}, Layout{{300, 8}}, {}, Layout{{2, kept, 300}}});
      c.dtype = DType::float32;
      if (is_turned) harness::transpose(c, "state");
      EXPECT_EQ(report_of(Trial(c)).packed, is_turned && kept > ascend::max_turned_rows);
    }
  }
}

TEST_P(WithStateOn, AWideTileTurnsAWeightWithGaps) {
  const Case c(ops::causal_conv1d, {Layout{{56, 1, 4224}}, Layout{{4224, 1}, {4, 1}}});
  EXPECT_FALSE(report_of(Trial(c)).packed);
}

TEST_P(WithStateOn, ADecodingStepMovesEachStateOnce) {
  const Trial trial(harness::as_packed(harness::sequence_cases(1).back(), {1, 1, 1, 1}));
  const double roof_us = harness::modelled_stream_us(trial.traffic(), context().device);
  const ModelledTime time = report_of(trial).time;
  EXPECT_LT(time.hbm_us, roof_us);
  EXPECT_LT(time.task_us, 1.6 * roof_us);
}

TEST_P(WithStateOn, FewHeadsAreSplitAmongCores) {
  const Layout heads{{1, 64, 2, 128}};
  const Layout gates{{1, 64, 2}};
  const Case c(ops::gated_delta_rule, {heads, heads, heads, gates, gates});
  EXPECT_GE(report_of(Trial(c)).blocks, 4);
}

}  // namespace
}  // namespace fusedops::tests
