#include <gmock/gmock.h>

#include "tests/support.h"

namespace fusedops {
namespace {

TEST(Device, ReadsEverySpelling) {
  const std::vector<std::pair<std::string, std::string>> spellings{
      {"CPU", "cpu"},
      {"cuda", "cuda"},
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
  for (const std::string name : {"", "gpu", "sim:", "sim:910", "910b3"}) {
    Device device;
    EXPECT_THAT(Device::parse(name, device).message(),
                testing::AllOf(testing::HasSubstr("'" + name + "'"), testing::HasSubstr("910b4")));
    EXPECT_EQ(device, Device{});
  }
}

}  // namespace
}  // namespace fusedops
