// The simulator's own algorithms, against plain ones.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <cstdlib>
#include <map>

#include "ascsim/detail/float_format.h"
#include "check/footprint.h"

namespace ascsim::detail {
namespace {

template <typename Format>
void expect_every_rounding() {
  for (std::uint32_t low = 0; low + 1 < Format::infinity; ++low) {
    const double below = Format::decode(low);
    const double above = Format::decode(low + 1);
    const double tie = (below + above) / 2;
    ASSERT_LT(below, above);
    ASSERT_EQ(Format::encode(-below, Round::floor), low | Format::sign);
    ASSERT_EQ(Format::encode(tie), low + low % 2);
    ASSERT_EQ(Format::encode(std::nextafter(tie, below)), low);
    ASSERT_EQ(Format::encode(std::nextafter(tie, above)), low + 1);
    ASSERT_EQ(Format::encode(tie, Round::nearest_away), low + 1);
    ASSERT_EQ(Format::encode(std::nextafter(above, below), Round::trunc), low);
    ASSERT_EQ(Format::encode(std::nextafter(below, above), Round::ceil), low + 1);
    ASSERT_EQ(Format::encode(-tie, Round::ceil), low | Format::sign);
    ASSERT_EQ(Format::encode(tie, Round::odd), low | 1);
  }
}

TEST(SimFloatFormat, RoundsBetweenEveryTwoNeighbours) {
  EXPECT_EQ(Float16::decode(1), 0x1p-24);
  EXPECT_EQ(Float16::decode(0x7BFF), 65504);
  EXPECT_EQ(BFloat16::decode(0x3FC0), 1.5);
  expect_every_rounding<Float16>();
  expect_every_rounding<BFloat16>();
}

TEST(SimTrail, KnowsWhenEachByteWasLastTouched) {
  setenv("RC_PARAMS", "seed=1 max_success=400", /*overwrite=*/0);
  EXPECT_TRUE(rc::check([] {
    const auto pick = [](int low, int high) {
      return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
    };
    const int bytes = pick(1, 4);
    const Footprint::Loop bursts{pick(1, 3), pick(0, 6)};
    Trail trail;
    std::map<std::int64_t, std::int64_t> last_touch;
    std::int64_t time = 0;
    // Regular stretches of random length, which sometimes fold into one another.
    for (int stretch = pick(1, 150); stretch > 0; --stretch) {
      const int start = 100 + 8 * pick(0, 6);
      const int stride = 4 * pick(-2, 2);
      const int period = pick(1, 2);
      for (int i = pick(1, 3); i > 0; --i) {
        Footprint footprint(start + i * stride, bytes);
        footprint.repeat(bursts).set_time(time += period);
        trail.add(footprint);
        for (int k = 0; k < bursts.count * bytes; ++k) {
          last_touch[footprint.address() + k / bytes * bursts.stride + k % bytes] = time;
        }
      }
    }
    const std::int64_t after = pick(0, static_cast<int>(time));
    for (std::int64_t byte = 60; byte < 200; ++byte) {
      bool found = false;
      for (const Footprint& footprint : trail.footprints()) {
        found |= footprint.visit({byte, byte + 1}, after, [](Range) { return true; });
      }
      RC_ASSERT(found == (last_touch[byte] > after));
    }
  }));
}

TEST(SimTrail, StaysSmallUnderIrregularAccesses) {
  Trail trail;
  std::uint32_t random = 1;
  for (int time = 1; time < 50000; ++time) {
    random = random * 1664525 + 1013904223;
    Footprint footprint(4 * std::int64_t{random >> 24}, 4);
    footprint.set_time(time);
    trail.add(footprint);
  }
  EXPECT_LE(trail.footprints().size(), 2 * 256);
}

}  // namespace
}  // namespace ascsim::detail
