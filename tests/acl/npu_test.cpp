// The device `npu`, with fusedops-acl for the package.

#include <acl/acl.h>
#include <gmock/gmock.h>

#include <array>
#include <thread>

#include "ascend/client/torch_npu.h"
#include "tests/acl/torch_npu.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using mock_torch_npu::state;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;

/// Lends these addresses in turn.
class Lender final : public Workspace {
 public:
  explicit Lender(std::vector<void*> addresses) : addresses_(std::move(addresses)) {}
  void* allocate(std::size_t /*bytes*/) override { return addresses_.at(next_++); }

 private:
  std::vector<void*> addresses_;
  std::size_t next_ = 0;
};

class Npu : public testing::Test {
 protected:
  void SetUp() override {
    setenv("ASCEND_CUSTOM_OPP_PATH", FUSEDOPS_ACL_PACKAGE, /*overwrite=*/1);
    ASSERT_EQ(aclInit(nullptr), 0);
    ASSERT_EQ(aclrtSetDevice(0), 0);
  }
  void TearDown() override {
    state() = {};
    aclFinalize();
  }

  static TensorView pair(float* data, std::int64_t stride = 1) {
    return {data, DType::float32, {2}, {stride}};
  }
  Status multiply() { return mul_no_nan(pair(x.data()), pair(w.data()), pair(y.data()), context); }
  /// It borrows rstd, and then room to pack x.
  Status normalise(std::vector<void*> workspace) {
    Lender lender(std::move(workspace));
    Context lending = context;
    lending.workspace = &lender;
    return layer_norm_fwd({pair(x.data(), 2), pair(w.data())}, {pair(y.data())},
                          {.is_rms_norm = true}, lending);
  }

  Context context{.device = Device::npu()};
  std::array<float, 3> x{3, 5, -3};
  std::array<float, 2> w{2, 2};
  std::array<float, 2> y{};
  std::array<float, 3> spare{};
};

TEST_F(Npu, RunsOnANumberedChipOnlyIfItIsTheCurrentOne) {
  ASSERT_TRUE(succeeds(Device::parse("npu:1", context.device)));
  EXPECT_THAT(multiply().message(), HasSubstr("npu:1, but this thread's current NPU is npu:0"));
  EXPECT_THAT(y, ElementsAre(0, 0));
  ASSERT_TRUE(succeeds(Device::parse("npu:0", context.device)));
  ASSERT_TRUE(succeeds(multiply()));
  EXPECT_THAT(y, ElementsAre(6, 10));
}

TEST_F(Npu, RefusesAWorkspaceThatIsInUse) {
  float* room = spare.data();
  EXPECT_THAT(normalise({w.data(), room}).message(), HasSubstr("overlaps weight"));
  EXPECT_THAT(normalise({room, &x[1]}).message(), HasSubstr("overlaps x"));
  EXPECT_THAT(normalise({room, y.data()}).message(), HasSubstr("overlaps out"));
  EXPECT_THAT(normalise({room, room}).message(), HasSubstr("overlaps what it lent before"));
  EXPECT_THAT(y, ElementsAre(0, 0));
  ASSERT_TRUE(succeeds(normalise({room, room + 1})));
  EXPECT_THAT(y, ElementsAre(FloatNear(2, 1e-5), FloatNear(-2, 1e-5)));
}

TEST_F(Npu, BindsTheStreamsCoreLimitInStepWithTorchNpu) {
  ASSERT_EQ(aclrtCreateStream(&context.stream), 0);
  ASSERT_TRUE(succeeds(multiply()));
  EXPECT_EQ(state().bound, nullptr);

  state() = {.has_limits = true};
  ASSERT_TRUE(succeeds(multiply()));
  EXPECT_EQ(state().bound, context.stream);
  EXPECT_EQ(state().noted, context.stream);

  // With nothing to lend, a norm that had begun would throw.
  state() = {.has_limits = true, .bind_error = 107002};
  EXPECT_THAT(normalise({}).message(), HasSubstr("core limit (acl error 107002)"));
}

TEST_F(Npu, AQueuedLaunchWaitsItsTurnAndBindsTheLimitOnTheQueuesThread) {
  ASSERT_EQ(aclrtCreateStream(&context.stream), 0);
  ASSERT_TRUE(succeeds(npu::find_task_queue("", context.queue)));
  mock_hold();
  ASSERT_TRUE(succeeds(multiply()));
  ASSERT_TRUE(succeeds(mul_no_nan(pair(y.data()), pair(w.data()), pair(y.data()), context)));
  x[0] = 4;  // As a task before ours would.
  EXPECT_THAT(y, ElementsAre(0, 0));
  std::thread([&] {
    state() = {.has_limits = true};
    EXPECT_EQ(mock_drain(), 2);
    EXPECT_EQ(state().bound, context.stream);
  }).join();
  EXPECT_THAT(y, ElementsAre(16, 20));
}

TEST_F(Npu, AQueuedCallIsRefusedAtOnceAndItsLaunchFailsInTheQueue) {
  ASSERT_TRUE(succeeds(npu::find_task_queue("", context.queue)));
  mock_hold();
  std::array<float, 3> wide{};
  EXPECT_THAT(
      layer_norm_fwd({pair(x.data()), pair(w.data())},
                     {pair(wide.data(), 2), {}, TensorView{spare.data(), DType::float32, {1}}},
                     {.is_rms_norm = true}, context)
          .message(),
      HasSubstr("through aclnn"));
  context.stream = &context;
  ASSERT_TRUE(succeeds(multiply()));
  EXPECT_LT(mock_drain(), 0);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("there is no stream"));
}

TEST_F(Npu, ACapturedLaunchIsReplayedWithOtherIndices) {
  ASSERT_EQ(aclrtCreateStream(&context.stream), 0);
  std::array<float, 3> sums{};
  std::array<float, 2> past{10, 20};
  std::array<std::int32_t, 3> offsets{-1, -1, -1};  // A capture does not look at them.
  std::array<std::int64_t, 2> slots{7, 7};
  const Sequences sequences{TensorView{past.data(), DType::float32, {2, 1, 1}},
                            ConstTensorView{offsets.data(), DType::int32, {3}},
                            ConstTensorView{slots.data(), DType::int64, {2}}};
  aclmdlRI graph = nullptr;
  ASSERT_EQ(aclmdlRICaptureBegin(context.stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL), 0);
  ASSERT_TRUE(succeeds(
      causal_conv1d({{x.data(), DType::float32, {3, 1}}, {w.data(), DType::float32, {1, 2}}},
                    {sums.data(), DType::float32, {3, 1}}, sequences, Activation::none, context)));
  ASSERT_EQ(aclmdlRICaptureEnd(context.stream, &graph), 0);

  offsets = {0, 2, 3};
  slots = {1, 0};
  ASSERT_EQ(aclmdlRIExecuteAsync(graph, context.stream), 0);
  EXPECT_THAT(sums, ElementsAre(46, 16, 14));
  offsets = {0, 1, 2};
  slots = {1, -1};
  ASSERT_EQ(aclmdlRIExecuteAsync(graph, context.stream), 0);
  EXPECT_THAT(sums, ElementsAre(16, 0, 0));
  EXPECT_THAT(past, ElementsAre(-3, 3));
}

TEST_F(Npu, AStateThatTheKernelsCannotFollowIsRefusedRatherThanPacked) {
  std::array<float, 8> past{};
  const Status status =
      causal_conv1d({{x.data(), DType::float32, {1, 1, 2}}, {w.data(), DType::float32, {2, 1}}},
                    {y.data(), DType::float32, {1, 1, 2}},
                    {TensorView{past.data(), DType::float32, {1, 2, 2}, {8, 4, 2}}}, {}, context);
  EXPECT_THAT(status.message(), HasSubstr("state has strides [8, 4, 2]; expected a stride of 1"));
}

}  // namespace
}  // namespace fusedops::tests
