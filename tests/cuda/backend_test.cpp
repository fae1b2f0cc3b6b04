// What is particular to the CUDA back end. The contract's tests run on it too.

#include <cuda_runtime.h>
#include <gmock/gmock.h>

#include <random>

#include "cuda/kernels/walk.cuh"
#include "harness/elements.h"
#include "harness/model_cases.h"
#include "harness/trial.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using harness::Case;
using harness::Layout;
using harness::Trial;
using host_cuda::gpu;
using testing::AllOf;
using testing::HasSubstr;

class Cuda : public testing::Test {
 protected:
  void TearDown() override { gpu = {}; }

  static void change_gpu(int multiprocessors, int ptx_version = 90) {
    static int ordinal = 1;
    gpu = {.ordinal = ++ordinal, .multiprocessors = multiprocessors, .ptx_version = ptx_version};
  }

  static Status run(const Case& c, void* stream = nullptr) {
    return Trial(c).run({.device = Device::cuda(), .stream = stream});
  }

  const Case pair = gate_case("", {{16}}, {{16}});
  const Case norm = norm_case("", {}, {{16}});
};

template <class Index>
void expect_exact_quotients() {
  constexpr Index most = std::numeric_limits<Index>::max() / 2;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int bits = 1; bits < std::numeric_limits<Index>::digits - 1; ++bits) {
    const Index power = Index{1} << bits;
    for (const Index d : {power, power + 1, 2 * power - 1, power + Index(random() % power)}) {
      const cuda::Divider<Index> divide(d);
      const Index top = most / d * d;  // An error shows first just under the largest multiple.
      for (const Index n : {Index{0}, d - 1, d, top - 1, top, most, Index(random() % most)}) {
        ASSERT_EQ(divide(n), n / d) << n << " / " << d;
      }
    }
  }
}

TEST_F(Cuda, DividesExactlyByMultiplying) {
  expect_exact_quotients<std::uint32_t>();
  expect_exact_quotients<std::uint64_t>();
}

TEST_F(Cuda, MakesOneLaunchOnTheCallersStream) {
  int stream = 0;
  for (const Case& c : {pair, norm}) {
    gpu = {};
    ASSERT_TRUE(succeeds(run(c, &stream)));
    EXPECT_EQ(gpu.launches, 1);
    EXPECT_EQ(static_cast<void*>(gpu.last_launch.stream), &stream);
  }
}

TEST_F(Cuda, LaunchesNothingForAnEmptyTensor) {
  EXPECT_TRUE(succeeds(run(gate_case("", {{0, 8}}, {{8}}))));
  EXPECT_TRUE(succeeds(run(norm_case("", {}, {{0, 8}}))));
  EXPECT_EQ(gpu.launches, 0);
}

TEST_F(Cuda, LaunchesEarlyOnlyKernelsThatWait) {
  for (const auto& [ptx_version, attributes] : {std::pair{80, 0U}, std::pair{90, 1U}}) {
    change_gpu(1, ptx_version);
    ASSERT_TRUE(succeeds(run(pair)));
    EXPECT_EQ(gpu.last_launch.numAttrs, attributes);
  }
}

TEST_F(Cuda, ReturnsErrorsOfTheLaunch) {
  for (const Case& c : {pair, norm}) {
    gpu.launch_error = cudaErrorIllegalAddress;
    EXPECT_EQ(run(c).code(), StatusCode::device_error);
    EXPECT_THAT(run(c).message(), AllOf(HasSubstr(c.op->name), HasSubstr("its text (its name)")));
    gpu.launch_error = cudaErrorMemoryAllocation;
    EXPECT_EQ(run(c).code(), StatusCode::out_of_memory);
  }
}

TEST_F(Cuda, SaysWhatIsMissingWithoutAGpu) {
  EXPECT_THAT(available_devices(), testing::Contains(Device::cuda()));
  for (const auto& [error, remedy] : {std::pair{cudaErrorInsufficientDriver, "NVIDIA driver"},
                                      std::pair{cudaErrorCallRequiresNewerDriver, "as new as"},
                                      std::pair{cudaErrorUnsupportedPtxVersion, "as new as"},
                                      std::pair{cudaErrorDevicesUnavailable, "other process"},
                                      std::pair{cudaErrorSystemNotReady, "fabric manager"},
                                      std::pair{cudaErrorSystemDriverMismatch, "kernel module"},
                                      std::pair{cudaErrorCompatNotSupportedOnDevice, "newer"},
                                      std::pair{cudaErrorNoDevice, "CUDA_VISIBLE_DEVICES"}}) {
    gpu.lookup_error = error;
    EXPECT_EQ(run(pair).code(), StatusCode::unavailable);
    EXPECT_THAT(run(pair).message(),
                AllOf(HasSubstr("silu_mul: device is cuda"), HasSubstr(remedy)));
    EXPECT_THAT(available_devices(), testing::Not(testing::Contains(Device::cuda())));
  }
}

TEST_F(Cuda, RunsOnANumberedGpuOnlyIfItIsTheCurrentOne) {
  Context context;
  ASSERT_TRUE(succeeds(Device::parse("cuda:1", context.device)));
  EXPECT_THAT(Trial(pair).run(context).message(),
              HasSubstr("device is cuda:1, but this thread's current GPU is cuda:0"));
  EXPECT_EQ(gpu.launches, 0);
  gpu.ordinal = 1;
  EXPECT_TRUE(succeeds(Trial(pair).run(context)));
  EXPECT_EQ(gpu.launches, 1);
}

TEST_F(Cuda, MovesWholePacketsWhereTheLayoutAllows) {
  struct Expectation {
    Case c;
    int loads;  ///< For each packet of the output.
  };
  const Layout short_rows{{800, 3}};
  std::vector<Expectation> all{
      {gate_case("three loops", {{3, 5, 64}}, Layout{{3, 1, 64}}), 2},
      {gate_case("short rows", short_rows, Layout{{3}}), 1},
      {gate_case("one misaligned", short_rows, Layout{short_rows.shape, {}, 1}), 1},
      {norm_case("widest held", {}, {{2, 16384}}), 2},
      {norm_case("misaligned x", {}, {{2, 64}, {}, 1}), 1},
  };
  for (const Case& c : harness::model_cases(3)) {
    const auto is_loaded = [](const std::optional<Layout>& input) {
      return input && harness::row_length(input->shape) > 1 &&
             (input->strides.rank() == 0 || harness::row_length(input->strides) == 1);
    };
    all.push_back({c, static_cast<int>(std::ranges::count_if(c.tensors, is_loaded))});
  }
  for (const auto& [c, loads] : all) {
    gpu = {};
    ASSERT_TRUE(succeeds(run(c)));
    std::int64_t size = 1;
    for (const std::int64_t extent : c.shape()) size *= extent;
    const auto is_stored = [](const core::Parameter& tensor) {
      return tensor.is_written() && tensor.type.like == "x";  // q is half a packet.
    };
    const auto stores =
        c.op->family == core::Family::gate ? 1 : std::ranges::count_if(c.op->tensors, is_stored);
    EXPECT_EQ(gpu.packets_stored, size / 8 * stores) << c.name;
    EXPECT_EQ(gpu.packets_loaded, size / 8 * loads) << c.name;
  }
}

TEST_F(Cuda, ANormsBitsDoNotDependOnThePacketsThatAThreadHolds) {
  for (const std::int64_t width : {4, 8, 12, 20, 36, 64, 100, 128, 132, 260, 512, 1284, 4096}) {
    for (const bool rms : {false, true}) {
      const Layout x{{20'000 / width, width}};
      Case c = norm_case("", {.options = {.norm_before_gate = false, .is_rms_norm = rms}}, x, x);
      c.dtype = DType::float32;
      const Trial trial(c);
      const auto result_on = [&](int multiprocessors) {
        change_gpu(multiprocessors);
        harness::require(trial.run({.device = Device::cuda()}));
        return std::pair(bits_of(result_view(trial.call())), gpu.last_launch.blockDim.x);
      };
      const auto [few_held, large_team] = result_on(1000);
      const auto [many_held, small_team] = result_on(1);
      EXPECT_TRUE(few_held == many_held) << width;
      EXPECT_TRUE(small_team < large_team || width == 4) << width;
    }
  }
}

TEST(CudaLauncherDeathTest, StopsThreadsThatDisagree) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto shuffle_in_one_lane = [] {
    if (threadIdx.x == 0) __shfl_xor_sync(~0U, 1.0F, 1);
  };
  const auto wait_in_one_warp = [] {
    if (threadIdx.x < 32) __syncthreads();
  };
  EXPECT_DEATH(host_cuda::run_grid(1, 32, shuffle_in_one_lane), "lanes of a warp disagree");
  EXPECT_DEATH(host_cuda::run_grid(1, 64, wait_in_one_warp), "others wait at a barrier");
}

}  // namespace
}  // namespace fusedops::tests
