// The aclnn entry points and the runtime under them, through their C interface.

#include <acl/acl.h>
#include <aclnn/opdev/op_errno.h>
#include <aclnnop/aclnn_layer_norm_fwd.h>
#include <aclnnop/aclnn_mul_no_nan.h>
#include <aclnnop/aclnn_silu_mul.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <thread>
#include <vector>

namespace {

using testing::ElementsAre;
using testing::FloatNear;
using Extents = std::vector<int64_t>;

testing::AssertionResult fails(int status, int code, const std::string& reason) {
  const char* text = aclGetRecentErrMsg();
  const std::string message = text == nullptr ? "" : text;
  if (status == code && message.find(reason) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "code " << status << ": " << message;
}

class Acl : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(aclInit(nullptr), 0);
    ASSERT_EQ(aclrtSetDevice(0), 0);
    ASSERT_EQ(aclrtCreateStream(&stream), 0);
  }
  void TearDown() override {
    unsetenv("FUSEDOPS_DEVICE");
    unsetenv("ASCSIM_UB_BYTES");
    aclFinalize();
    aclGetRecentErrMsg();
  }

  // In fusedops-acl, device memory is the host's.
  static float* memory(const std::vector<float>& values) {
    void* data = nullptr;
    const size_t bytes = values.size() * sizeof(float);
    EXPECT_EQ(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST), 0);
    EXPECT_EQ(aclrtMemcpy(data, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE), 0);
    return static_cast<float*>(data);
  }
  static aclTensor* dense(float* data, const Extents& shape, aclDataType type = ACL_FLOAT,
                          aclFormat format = ACL_FORMAT_ND) {
    return aclCreateTensor(shape.data(), shape.size(), type, nullptr, 0, format, shape.data(),
                           shape.size(), data);
  }
  static aclTensor* view(float* data, int64_t size, int64_t stride, int64_t offset,
                         int64_t stored) {
    return aclCreateTensor(&size, 1, ACL_FLOAT, &stride, offset, ACL_FORMAT_ND, &stored, 1, data);
  }
  static std::vector<float> two(const float* data) { return {data, data + 2}; }

  aclnnStatus plan(const aclTensor* a, const aclTensor* b, const aclTensor* out) {
    return aclnnMulNoNanGetWorkspaceSize(a, b, out, &bytes, &executor);
  }
  aclnnStatus run() { return aclnnMulNoNan(nullptr, 0, executor, stream); }

  /// An RMSNorm of two values, which leaves rstd in `*rstd`.
  aclnnStatus plan_norm(const aclTensor* x, double eps, const aclTensor* out, float* rstd) {
    return aclnnLayerNormFwdGetWorkspaceSize(x, dense(memory({1, 1}), {2}), nullptr, nullptr, eps,
                                             2, true, true, out, dense(nullptr, {0}),
                                             dense(rstd, {1}), &bytes, &executor);
  }

  aclrtStream stream = nullptr;
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
};

TEST_F(Acl, NullIsRefusedByName) {
  aclTensor* t = dense(memory({1}), {1});
  EXPECT_TRUE(fails(plan(nullptr, t, t), 161001, "x1 is null"));
  EXPECT_TRUE(fails(plan(t, t, nullptr), 161001, "out is null"));
  EXPECT_TRUE(
      fails(aclnnSiluMulGetWorkspaceSize(t, t, t, nullptr, &executor), 161001, "workspaceSize"));
  EXPECT_TRUE(fails(aclnnSiluMulGetWorkspaceSize(t, t, t, &bytes, nullptr), 161001, "executor"));
  EXPECT_TRUE(fails(aclnnSiluMul(nullptr, 0, nullptr, stream), 161001, "executor"));
  EXPECT_TRUE(fails(aclnnLayerNormFwdGetWorkspaceSize(t, t, nullptr, nullptr, 1, 1, true, true, t,
                                                      nullptr, t, &bytes, &executor),
                    161001, "mean is null"));
  EXPECT_EQ(aclGetRecentErrMsg(), nullptr);
}

TEST_F(Acl, BadArgumentsAreRefusedInTheFirstPhase) {
  float* data = memory({1, 2, 3, 4});
  aclTensor* good = dense(memory({1, 2}), {2});
  const auto refused = [&](aclTensor* t, const std::string& reason) {
    return fails(plan(t, good, good), 161002, reason);
  };
  EXPECT_TRUE(refused(dense(data, {3}), "do not broadcast"));
  EXPECT_TRUE(refused(dense(data, {2, 2}), "out has shape [2]"));
  EXPECT_TRUE(refused(dense(data, {2}, ACL_INT32), "x1 has type int32"));
  EXPECT_TRUE(refused(dense(data, {2}, ACL_FLOAT, ACL_FORMAT_FRACTAL_NZ), "format 29"));
  EXPECT_TRUE(refused(dense(data, Extents(9, 1)), "rank 9"));
  EXPECT_TRUE(refused(dense(nullptr, {2}), "null data"));
  EXPECT_TRUE(refused(view(data, 2, 4, 0, 4), "within its storage"));
  EXPECT_TRUE(refused(view(data, 2, 1, 3, 4), "within its storage"));
  EXPECT_TRUE(refused(view(data, 2, 1, -1, 4), "within its storage"));
  EXPECT_TRUE(refused(view(data, 2, 1, INT64_MAX, 4), "within its storage"));
  EXPECT_TRUE(refused(view(data, 2, 4, 0, 100), "an allocation of 16"));
  EXPECT_TRUE(refused(view(data, 2, 1, 1 << 28, 1 << 29), "an allocation of 16"));
  aclTensor* gone = dense(data, {2});
  ASSERT_EQ(aclDestroyTensor(gone), 0);
  EXPECT_TRUE(refused(gone, "x1 cannot be read"));
  EXPECT_TRUE(fails(plan_norm(good, -1, good, data), 161002, "eps is -1"));
  EXPECT_TRUE(fails(plan_norm(good, 1, view(memory({0, 0, 0}), 2, 2, 0, 3), data), 161002,
                    "a last stride of 1"));
  EXPECT_EQ(executor, nullptr);
}

TEST_F(Acl, EmptyAndOneElementCallsSucceed) {
  ASSERT_EQ(plan(dense(nullptr, {0, 3}), dense(memory({1}), {}), dense(nullptr, {0, 3})), 0);
  EXPECT_EQ(run(), 0);
  float* out = memory({0});
  ASSERT_EQ(plan(dense(memory({2}), {1, 1}), dense(memory({3}), {}), dense(out, {1})), 0);
  ASSERT_EQ(run(), 0);
  EXPECT_EQ(*out, 6);
}

TEST_F(Acl, StatisticsMayBeColumnsAndRmsNormLeavesAMeanAlone) {
  aclTensor* x = dense(memory({2, 4}), {2, 1});
  float* mean = memory({7, 7});
  float* rstd = memory({0, 0});
  ASSERT_EQ(aclnnLayerNormFwdGetWorkspaceSize(x, dense(memory({1}), {1}), nullptr, nullptr, 1e-30,
                                              -1, true, true, x, dense(mean, {2}),
                                              dense(rstd, {2, 1}), &bytes, &executor),
            0);
  ASSERT_EQ(aclnnLayerNormFwd(nullptr, 0, executor, stream), 0);
  EXPECT_THAT(two(mean), ElementsAre(7, 7));
  EXPECT_THAT(two(rstd), ElementsAre(0.5, 0.25));
}

TEST_F(Acl, EpsMayArriveAsAFloatAndZeroIsTheDefaultExceptInV2) {
  aclTensor* x = dense(memory({0x1p-10, 0x1p-10}), {2});
  aclTensor* out = dense(memory({0, 0}), {2});
  float* rstd = memory({0});
  const auto in_a_double = [](float eps) {
    return std::bit_cast<double>(uint64_t{std::bit_cast<uint32_t>(eps)});
  };
  for (const auto& [given, meant] : {std::pair{in_a_double(1e-5F), 1e-5},
                                     {in_a_double(0.5F), 0.5},
                                     {in_a_double(-0.0F), 1e-6},
                                     {1e-5, 1e-5},
                                     {0.0, 1e-6},
                                     {1e-60, 1e-6},
                                     {1e-310, 1e-6}}) {
    ASSERT_EQ(plan_norm(x, given, out, rstd), 0);
    ASSERT_EQ(aclnnLayerNormFwd(nullptr, 0, executor, stream), 0);
    EXPECT_NEAR(*rstd, 1 / std::sqrt(0x1p-20 + meant), 1e-3) << given;
  }
  EXPECT_TRUE(fails(plan_norm(x, in_a_double(-1), out, rstd), 161002, "eps is -1"));
  EXPECT_TRUE(fails(plan_norm(x, in_a_double(NAN), out, rstd), 161002, "eps is nan"));

  const auto plan_v2 = [&](int64_t gate) {
    return aclnnLayerNormFwdV2GetWorkspaceSize(x, x, nullptr, nullptr, 0, -1, true, true, gate, 0,
                                               out, dense(nullptr, {0}), dense(rstd, {1}), &bytes,
                                               &executor);
  };
  EXPECT_TRUE(fails(plan_v2(2), 161002, "gate is 2"));
  ASSERT_EQ(plan_v2(ACLNN_LAYER_NORM_GATE_SIGMOID), 0);
  ASSERT_EQ(aclnnLayerNormFwdV2(nullptr, 0, executor, stream), 0);
  EXPECT_EQ(*rstd, 1024);
}

TEST_F(Acl, TheSecondPhaseNeedsNeitherTheThreadNorTheDescriptors) {
  float* data = memory({2, 3});
  aclTensor* t = dense(data, {2});
  ASSERT_EQ(plan(t, t, t), 0);
  ASSERT_EQ(aclDestroyTensor(t), 0);
  std::thread([&] { EXPECT_EQ(run(), 0); }).join();
  EXPECT_THAT(two(data), ElementsAre(4, 9));
  EXPECT_TRUE(fails(run(), 161002, "no executor"));
  EXPECT_TRUE(fails(aclDestroyTensor(t), 161002, "no tensor"));
}

TEST_F(Acl, ARepeatableExecutorTakesNewAddresses) {
  aclTensor* a = view(memory({0, 1, 2}), 2, 1, 1, 3);
  float* first = memory({0, 0});
  float* second = memory({0, 0});
  aclTensor* out = dense(first, {2});
  ASSERT_EQ(plan(a, dense(memory({10}), {1}), out), 0);
  ASSERT_EQ(aclSetAclOpExecutorRepeatable(executor), 0);
  ASSERT_EQ(run(), 0);
  ASSERT_EQ(aclSetInputTensorAddr(executor, 0, a, memory({0, 3, 4})), 0);
  ASSERT_EQ(aclSetOutputTensorAddr(executor, 0, out, second), 0);
  ASSERT_EQ(run(), 0);
  EXPECT_THAT(two(first), ElementsAre(10, 20));
  EXPECT_THAT(two(second), ElementsAre(30, 40));

  EXPECT_TRUE(fails(aclSetTensorAddr(executor, 3, out, first), 161002, "index is 3"));
  EXPECT_TRUE(fails(aclSetTensorAddr(executor, 2, nullptr, first), 561103, "tensor is null"));
  EXPECT_TRUE(fails(aclnnSiluMul(nullptr, 0, executor, stream), 161002, "is for mul_no_nan"));
  ASSERT_EQ(aclSetTensorAddr(executor, 2, out, memory({0})), 0);
  EXPECT_TRUE(fails(run(), 161002, "an allocation of 4"));
  EXPECT_EQ(aclDestroyAclOpExecutor(executor), 0);
  EXPECT_TRUE(fails(aclDestroyAclOpExecutor(executor), 161002, "no executor"));
}

TEST_F(Acl, AStridedNormNeedsItsWorkspace) {
  float* out = memory({0, 0});
  float* in = memory({3, 0, -3});
  float* rstd = memory({0, 0});
  aclTensor* x = view(in, 2, 2, 0, 3);
  ASSERT_EQ(plan_norm(x, 1e-30, dense(out, {2}), rstd + 1), 0);
  ASSERT_EQ(bytes, 8);
  float* workspace = memory({0, 0});
  EXPECT_TRUE(fails(aclSetTensorAddr(executor, 2, x, out), 161002, "bias was null"));
  EXPECT_TRUE(fails(aclnnLayerNormFwd(workspace, 7, executor, stream), 161002, "expected 8"));
  EXPECT_TRUE(fails(aclnnLayerNormFwd(nullptr, 8, executor, stream), 161001, "workspace is null"));
  EXPECT_TRUE(fails(aclnnLayerNormFwd(in + 1, 8, executor, stream), 161002, "overlaps x"));
  EXPECT_TRUE(fails(aclnnLayerNormFwd(out, 8, executor, stream), 161002, "overlaps out"));
  EXPECT_TRUE(fails(aclnnLayerNormFwd(rstd, 8, executor, stream), 161002, "overlaps rstd"));
  EXPECT_THAT(two(out), ElementsAre(0, 0));
  ASSERT_EQ(aclnnLayerNormFwd(workspace, 8, executor, stream), 0);
  EXPECT_THAT(two(out), ElementsAre(FloatNear(1, 1e-6), FloatNear(-1, 1e-6)));
}

TEST_F(Acl, ACapturedCallRunsOnlyWhenReplayed) {
  float* data = memory({2, 3});
  aclTensor* t = dense(data, {2});
  aclmdlRI graph = nullptr;
  EXPECT_TRUE(fails(aclmdlRICaptureEnd(stream, &graph), 107029, "not capturing"));
  ASSERT_EQ(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL), 0);
  ASSERT_EQ(plan(t, t, t), 0);
  ASSERT_EQ(run(), 0);
  EXPECT_TRUE(fails(aclrtSynchronizeStream(stream), 107027, "is capturing"));
  ASSERT_EQ(aclmdlRICaptureEnd(stream, &graph), 0);
  EXPECT_THAT(two(data), ElementsAre(2, 3));
  ASSERT_EQ(aclmdlRIExecuteAsync(graph, stream), 0);
  ASSERT_EQ(aclmdlRIExecuteAsync(graph, stream), 0);
  EXPECT_THAT(two(data), ElementsAre(16, 81));
  ASSERT_EQ(aclrtFree(data), 0);
  EXPECT_TRUE(fails(aclmdlRIExecuteAsync(graph, stream), 161002, "was freed"));
}

TEST_F(Acl, MisusedMemoryAndStreamsGiveErrors) {
  float* data = memory({1, 2});
  const std::vector<float> more(4);
  void* none = nullptr;
  EXPECT_TRUE(
      fails(aclrtMemcpy(data, 8, more.data(), 16, ACL_MEMCPY_HOST_TO_DEVICE), 100000, "destMax"));
  EXPECT_TRUE(fails(aclrtMemcpy(data, 16, more.data(), 16, ACL_MEMCPY_HOST_TO_DEVICE), 100000,
                    "allocation of 8"));
  EXPECT_TRUE(fails(aclrtMemset(data, 8, 0, 9), 100000, "maxCount"));
  EXPECT_THAT(two(data), ElementsAre(1, 2));
  EXPECT_TRUE(fails(aclrtMalloc(&none, 0, ACL_MEM_MALLOC_HUGE_FIRST), 100000, "size is 0"));
  EXPECT_TRUE(
      fails(aclrtMalloc(&none, SIZE_MAX, ACL_MEM_MALLOC_HUGE_FIRST), 207001, "could not allocate"));
  EXPECT_TRUE(fails(aclrtFree(data + 1), 107000, "not an address from aclrtMalloc"));
  EXPECT_TRUE(fails(aclrtFreeHost(data), 107000, "aclrtMallocHost"));
  EXPECT_EQ(aclrtFree(data), 0);
  EXPECT_TRUE(fails(aclrtFree(data), 107000, "freed already"));
  EXPECT_EQ(aclrtDestroyStream(stream), 0);
  EXPECT_TRUE(fails(aclrtSynchronizeStream(stream), 107000, "no stream"));
}

TEST_F(Acl, FreedMemoryGivesBackItsAddressesAndIsStillKnown) {
  constexpr size_t mib = 1 << 20;
  const auto mapped = [] {
    size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * getpagesize();
  };
  const size_t before = mapped();
  std::vector<void*> blocks(100);
  for (void*& block : blocks) {
    ASSERT_EQ(aclrtMalloc(&block, 64 * mib, ACL_MEM_MALLOC_HUGE_FIRST), 0);
    ASSERT_EQ(aclrtFree(block), 0);
  }
  EXPECT_LT(mapped(), before + 300 * mib);
  EXPECT_TRUE(fails(aclrtFree(blocks.front()), 107000, "freed already"));
  EXPECT_TRUE(fails(aclrtMemset(blocks.front(), mib, 0, mib), 100000, "was freed"));
  EXPECT_TRUE(fails(aclrtMemset(static_cast<char*>(blocks.back()) + 63 * mib, 1, 0, 1), 100000,
                    "was freed"));
}

TEST_F(Acl, TheDeviceIsChosenAtInit) {
  EXPECT_TRUE(fails(aclInit(nullptr), 100002, "already"));
  EXPECT_TRUE(fails(aclrtSetDevice(1), 107001, "deviceId is 1"));
  ASSERT_EQ(aclFinalize(), 0);
  EXPECT_TRUE(fails(aclrtCreateStream(&stream), 107002, "aclrtSetDevice"));
  for (const char* bad : {"gpu", "cuda", "npu"}) {
    setenv("FUSEDOPS_DEVICE", bad, /*overwrite=*/1);
    EXPECT_TRUE(fails(aclInit(nullptr), 100000, "FUSEDOPS_DEVICE is"));
  }
  setenv("FUSEDOPS_DEVICE", "sim:950", /*overwrite=*/1);
  ASSERT_EQ(aclInit(nullptr), 0);
  ASSERT_EQ(aclrtSetDevice(0), 0);
  EXPECT_STREQ(aclrtGetSocName(), "sim:950pr");

  setenv("ASCSIM_UB_BYTES", "64", /*overwrite=*/1);
  aclTensor* t = dense(memory({2, 3}), {2});
  ASSERT_EQ(plan(t, t, t), 0);
  EXPECT_TRUE(fails(run(), 361001, "[out-of-bounds]"));
}

}  // namespace
