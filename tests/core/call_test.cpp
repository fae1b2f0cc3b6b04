// What a description implies, for one with more in it than today's operators have.

#include "core/call.h"

#include <gmock/gmock.h>

#include "api/dispatch.h"
#include "harness/reference.h"
#include "tests/support.h"

namespace fusedops::core {
namespace {

using testing::HasSubstr;

Status like_the_first(const Call& call, OutputShapes& shapes) {
  shapes.fill({call[0].shape, "the shape of x"});
  return {};
}

constexpr Operator crowded{"crowded",
                           Family::gate,
                           "",
                           {{"x", Role::input, {floats}},
                            {"offsets", Role::optional, {indices}},
                            {"slots", Role::optional, {indices}},
                            {"has_state", Role::optional, {{DType::boolean}}},
                            {"state", Role::state, like("x", {DType::float32})},
                            {"a", Role::optional, like("x")},
                            {"b", Role::optional, like("x")},
                            {"c", Role::optional, like("x")},
                            {"d", Role::optional, like("x")},
                            {"e", Role::optional, like("x")},
                            {"f", Role::optional, like("x")},
                            {"last", Role::optional, like("x")},
                            {"q", Role::output, {{DType::int8, DType::float8_e4m3fn}}},
                            {"y", Role::output, like("x"), {"x", "last"}},
                            {"sum", Role::output, like("x"), {"x"}},
                            {"scale", Role::statistic, {{DType::float32}}}},
                           {},
                           like_the_first};

class Crowded : public testing::Test {
 protected:
  Crowded() {
    for (std::size_t slot = 0; slot < max_tensors; ++slot) {
      call.tensors[slot] =
          ConstTensorView{&memory[slot], slot == 0 ? DType::bfloat16 : call.type_for(slot), {4}};
    }
  }

  /// The refusal, if `name` has that type.
  [[nodiscard]] std::string with_type(std::string_view name, DType dtype) const {
    Call changed = call;
    const std::size_t slot = crowded.slot_of(name);
    changed.tensors[slot] = ConstTensorView{call[slot].data, dtype, {4}};
    return check(changed).message();
  }

  /// The refusal, if each of `names` starts where `other` does.
  [[nodiscard]] std::string on_top_of(std::string_view other,
                                      const std::vector<std::string_view>& names) const {
    Call changed = call;
    for (const std::string_view name : names) {
      const std::size_t slot = crowded.slot_of(name);
      changed.tensors[slot] =
          ConstTensorView{call[crowded.slot_of(other)].data, call[slot].dtype, {4}};
    }
    return check(changed).message();
  }

  std::array<std::array<std::int64_t, 4>, max_tensors> memory{};
  Call call{crowded};
};

TEST_F(Crowded, EachTensorHasItsOwnTypes) {
  EXPECT_EQ(check(call).message(), "");
  EXPECT_EQ(with_type("slots", DType::int64), "");
  EXPECT_EQ(with_type("q", DType::int8), "");
  EXPECT_EQ(with_type("state", DType::float32), "");
  EXPECT_EQ(with_type("slots", DType::int8),
            "crowded: slots has type int8; expected int32 or int64");
  EXPECT_THAT(with_type("state", DType::float16), HasSubstr("float32 or the type of x, bfloat16"));
  EXPECT_THAT(with_type("x", DType::boolean),
              HasSubstr("bool; expected float32, float16 or bfloat16"));
}

TEST_F(Crowded, OnlyAnOutputMayBeAnInputAndOnlyOneThatItNames) {
  EXPECT_EQ(on_top_of("last", {"y"}), "");
  EXPECT_EQ(on_top_of("x", {"sum"}), "");
  EXPECT_THAT(on_top_of("last", {"sum"}), HasSubstr("overlaps last"));
  EXPECT_THAT(on_top_of("x", {"y", "sum"}), HasSubstr("overlaps y"));
  EXPECT_THAT(on_top_of("state", {"y"}), HasSubstr("overlaps state"));
  for (const char* input : {"x", "slots", "last"}) {
    EXPECT_THAT(on_top_of(input, {"state"}), testing::StartsWith("crowded: state (shape"));
  }
}

TEST_F(Crowded, OnlyARequiredTensorIsMissed) {
  for (std::size_t slot = 0; slot < max_tensors; ++slot) {
    Call without = call;
    without.tensors[slot].reset();
    const std::string_view name = crowded.tensors[slot].name;
    EXPECT_EQ(check(without).ok(), name != "x" && name != "q" && name != "y" && name != "sum")
        << name;
  }
}

TEST_F(Crowded, NoDeviceOrJudgeTakesItForAnotherOperator) {
  for (const Device device :
       {Device(), Device::cuda(), Device::npu(), tests::simulated("950").device}) {
    const Status status = api::run(call, {.device = device});
    EXPECT_EQ(status.code(), StatusCode::unavailable);
    EXPECT_THAT(status.message(),
                HasSubstr("crowded: device is " + device.name() + ", which has no"));
  }
  EXPECT_THROW(harness::reference_of(crowded).judge(call, call), std::logic_error);
}

TEST(Types, AreListedInTheirOwnOrder) {
  for (const TypeFacts& type : all_types) {
    EXPECT_EQ(&facts_of(type.dtype), &type);
    EXPECT_EQ(from_acl_code(type.acl_code), type.dtype);
  }
  EXPECT_EQ(element_size(static_cast<DType>(all_types.size())), 0);
}

}  // namespace
}  // namespace fusedops::core
