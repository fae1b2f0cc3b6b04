#include <gmock/gmock.h>

#include "tests/support.h"

namespace fusedops {
namespace {

TEST(Device, ReadsEverySpelling) {
  const std::vector<std::pair<std::string, std::string>> spellings{
      {"CPU", "cpu"},
      {"cpu:0", "cpu"},
      {"cuda", "cuda"},
      {"CUDA:0", "cuda:0"},
      {"cuda:12", "cuda:12"},
      {"npu", "npu"},
      {" npu:1\n", "npu:1"},
      {"Ascend910B3", "sim:910b3"},
      {"Ascend 910B", "sim:910b3"},
      {"910b4", "sim:910b4"},
      {"a2", "sim:910b3"},
      {"sim:A3", "sim:910_93"},
      {"910C", "sim:910_93"},
      {"Ascend910_9382", "sim:910_93"},
      {"ascend-950-dt", "sim:950dt"},
      {"sim:910b", "sim:910b3"},
      {"SIM:Ascend910B1", "sim:910b1"},
      {"sim:950", "sim:950pr"},
      {"sim:ascend910_93", "sim:910_93"}};
  for (const auto& [given, canonical] : spellings) {
    Device device;
    ASSERT_TRUE(tests::succeeds(Device::parse(given, device)));
    EXPECT_EQ(device.name(), canonical);
  }
}

TEST(Device, RefusesOtherNamesAndListsTheRightOnes) {
  for (const std::string name :
       {"", "gpu", "sim:", "sim:910", "sim:cpu", "sim:sim:950", "910b5", "cpu:1",
        "cuda:", "cuda:-1", "cuda0", "cuda:1x", "npu:99999999999"}) {
    Device device;
    EXPECT_THAT(Device::parse(name, device).message(),
                testing::AllOf(testing::HasSubstr("'" + name + "'"), testing::HasSubstr("910b4")));
    EXPECT_EQ(device, Device{});
  }
}

}  // namespace
}  // namespace fusedops
