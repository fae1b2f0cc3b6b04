// What the simulated back end adds to the contract.

#include <gmock/gmock.h>

#include <cstdlib>

#include "ascend/sim/backend.h"
#include "harness/model_cases.h"
#include "harness/trial.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using harness::Case;
using harness::Layout;
using testing::HasSubstr;

LaunchReport report_of(const Case& c, Context context) {
  LaunchReport report;
  context.report = &report;
  EXPECT_EQ(harness::Trial(c).run_and_judge(context).failure, "") << c.name;
  return report;
}

TEST(Simulated, EveryChipRunsTheModelsShapes) {
  const std::vector<Device> devices = available_devices();
  ASSERT_EQ(devices.size(), 2 + 7);  // With the CPU, and CUDA on the host.
  for (const Device device : devices) {
    for (const Case& c : harness::model_cases(11)) {
      EXPECT_EQ(report_of(c, {.device = device}).blocks > 0, device.kind() == DeviceKind::sim);
    }
  }
}

TEST(Simulated, ReportsAModelledTimeThatTheRoofDoesNotExceed) {
  for (const std::string chip : {"910b", "950"}) {
    for (const Case& c : harness::model_cases(11)) {
      const ModelledTime time = report_of(c, simulated(chip)).time;
      const double roof_us =
          harness::modelled_stream_us(harness::Trial(c).traffic(), simulated(chip).device);
      EXPECT_GT(time.task_us, roof_us) << c.name;
      EXPECT_GT(time.task_us, time.launch_us + time.vec_us) << c.name;
      EXPECT_GT(time.vec_us, 0) << c.name;
    }
  }
}

TEST(Simulated, SiluMulHasNoBankConflictBetweenItsSources) {
  const ModelledTime time = report_of(harness::model_cases(11).front(), simulated("910b")).time;
  EXPECT_LT(time.bank_conflict_us, 0.05 * time.vec_us);
}

TEST(Simulated, TheNormsHaveAlmostNoBankConflicts) {
  for (const Case& c : harness::model_cases(8)) {
    if (c.op != &ops::layer_norm_fwd) continue;
    LaunchReport report;
    const Context context{.device = simulated("910b").device, .report = &report};
    ASSERT_TRUE(succeeds(ascend::simulate(harness::Trial(c).call(), context, {{1, 1}})));
    EXPECT_LT(report.time.bank_conflict_us, 0.02 * report.time.vec_us) << c.name;
  }
}

// The rows of a tile choose how 2201 broadcasts, and the width how it sums.
TEST(Simulated, ANormsBitsDoNotDependOnTheRowsOfATile) {
  for (const std::int64_t width : {16, 128, 192, 256, 1024, 2048, 2176}) {
    for (unsigned bits = 0; bits < 8; ++bits) {
      const NormCase how{.options = {.group_size = width,
                                     .norm_before_gate = bits % 4 != 0,
                                     .is_rms_norm = bits >= 4},
                         .bias = bits % 2 == 1,
                         .stats_stride = 1 + bits / 2 % 2};
      // One row of many groups has weights for each row of a tile.
      const Layout x{bits % 4 == 3 ? Dims{1, 13 * width} : Dims{13, width}};
      const harness::Trial trial(
          norm_case("", how, x, bits % 4 < 2 ? std::optional(x) : std::nullopt));
      const auto on = [&](std::int64_t cores) {
        const auto call = [&] {
          harness::require(ascend::simulate(trial.call(), simulated("910b"), {{cores, 1}}));
        };
        EXPECT_EQ(trial.judge(call).failure, "") << width << ", " << bits << " on " << cores;
        return bits_of(result_view(trial.call()));
      };
      EXPECT_TRUE(on(1) == on(13)) << width << ", " << bits;
    }
  }
}

TEST(Simulated, TilingOfAShortTaskIsCloseToTheBest) {
  setenv("ASCSIM_START", "warm", /*overwrite=*/1);
  for (const Case& c : harness::model_cases(2)) {
    const harness::Trial trial(c);
    const auto us = [&](std::optional<ascend::Shares> shares) {
      LaunchReport report;
      const Context context{.device = simulated("910b").device, .report = &report};
      EXPECT_TRUE(succeeds(ascend::simulate(trial.call(), context, shares)));
      return report.time.task_us;
    };
    const double chosen = us({});
    for (const std::int64_t cores : {2, 6, 12, 24}) {
      EXPECT_LT(chosen, 1.05 * us({{cores, 1}})) << c.name << " on " << cores;
    }
  }
  unsetenv("ASCSIM_START");
}

TEST(Simulated, OnlyANormWithALastStrideAboveOneIsPacked) {
  const Layout transposed{{19, 150}, {1, 19}};
  const Layout sliced{{19, 150}, {200, 1}};
  const Layout broadcast{{19, 150}, {1, 0}};
  for (const char* chip : {"910b", "950"}) {
    const Context context = simulated(chip);
    EXPECT_TRUE(report_of(norm_case("", {}, transposed), context).packed);
    EXPECT_FALSE(report_of(norm_case("", {}, sliced, broadcast), context).packed);
    EXPECT_FALSE(report_of(gate_case("", transposed, sliced), context).packed);
  }
}

TEST(Simulated, TilesShrinkToTheUsableUb) {
  const Layout wide{{128, 17408}};
  setenv("ASCSIM_UB_BYTES", "65536", /*overwrite=*/1);
  const LaunchReport report = report_of(gate_case("", wide, wide), simulated("950"));
  unsetenv("ASCSIM_UB_BYTES");
  EXPECT_LE(report.ub_bytes, 65536);
}

TEST(Simulated, TheMeanOfEqualValuesIsExact) {
  for (const char* chip : {"910b", "950"}) {
    Tensor x(DType::float32, std::vector<double>(47, 1e6));
    Tensor y = Tensor::of_shape(DType::float32, {47});
    ASSERT_TRUE(succeeds(layer_norm_fwd({x.view(), x.view()}, {y.view()}, {}, simulated(chip))));
    EXPECT_THAT(y.values(), testing::Each(0));
  }
}

TEST(Simulated, ACancelledCallLeavesTheRestUndone) {
  const Dims shape{512, 17408};
  static std::vector<float> y;
  for (const char* chip : {"910b", "950"}) {
    y.assign(shape[0] * shape[1], 0);
    const std::vector<float> row(shape[1], 1);
    const ConstTensorView x(row.data(), DType::float32, shape, {0, 1});
    Context context = simulated(chip);
    context.threads = 1;
    context.cancelled = [] { return y.front() != 0; };
    const Status status = silu_mul(x, x, {y.data(), DType::float32, shape}, context);
    EXPECT_EQ(status.code(), StatusCode::cancelled);
    EXPECT_EQ(status.message(), "silu_mul: cancelled");
    EXPECT_EQ(y.back(), 0);
  }
  y = std::vector<float>();
}

TEST(Simulated, AFindingIsAnError) {
  const harness::Trial trial(gate_case("", {{1000}}, {{1000}}));
  setenv("ASCSIM_UB_BYTES", "1024", /*overwrite=*/1);
  const Status fault = trial.run(simulated("910b"));
  setenv("ASCSIM_UB_BYTES", "many", /*overwrite=*/1);
  const Status refusal = trial.run(simulated("910b"));
  unsetenv("ASCSIM_UB_BYTES");
  EXPECT_EQ(fault.code(), StatusCode::device_error);
  EXPECT_THAT(fault.message(), HasSubstr("\nsrc/ascend/op_kernel/common/streams.h:"));
  EXPECT_EQ(refusal.code(), StatusCode::invalid_argument);
  EXPECT_THAT(refusal.message(), HasSubstr("silu_mul: ASCSIM_UB_BYTES is 'many'"));
}

}  // namespace
}  // namespace fusedops::tests
