// The device `npu`, with fusedops-acl for the package.

#include <acl/acl.h>
#include <gmock/gmock.h>

#include <array>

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

}  // namespace
}  // namespace fusedops::tests
