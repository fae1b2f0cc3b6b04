#include "core/overlap.h"

#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <set>

#include "harness/elements.h"
#include "tests/support.h"

namespace fusedops::core {
namespace {

std::array<float, 512> memory;

ConstTensorView any_view() {
  const auto below = [](std::int64_t n) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::int64_t>(0, n));
  };
  std::vector<std::int64_t> shape(below(5));
  std::vector<std::int64_t> strides(shape.size());
  for (std::int64_t& extent : shape) extent = 1 + below(4);
  for (std::int64_t& stride : strides) stride = below(30);
  const DType dtype = below(2) == 0 ? DType::float32 : DType::float16;
  return {reinterpret_cast<const char*>(memory.data()) + below(40) * element_size(dtype), dtype,
          shape, strides};
}

/// The address of each byte of each element.
std::multiset<const char*> bytes_of(const ConstTensorView& view) {
  std::multiset<const char*> bytes;
  const std::int64_t size = element_size(view.dtype);
  for (std::int64_t index = 0; index < harness::row_count(view.shape); ++index) {
    const harness::Row row(view, view.shape, index);
    for (std::int64_t i = 0; i < harness::row_length(view.shape) * size; ++i) {
      bytes.insert(static_cast<const char*>(view.data) + row.offset(i / size) * size + i % size);
    }
  }
  return bytes;
}

Overlap expected(bool shares) { return shares ? Overlap::yes : Overlap::no; }

TEST(Overlap, AgreesWithListingEveryByte) {
  tests::check_property([] {
    const ConstTensorView a = any_view();
    const auto in_a = bytes_of(a);
    RC_ASSERT(self_overlap(a) == expected(std::ranges::adjacent_find(in_a) != in_a.end()));
    for (int i = 0; i < 20; ++i) {
      const ConstTensorView b = any_view();
      const bool shares =
          std::ranges::any_of(bytes_of(b), [&](auto p) { return in_a.contains(p); });
      RC_ASSERT(overlap(a, b) == expected(shares));
    }
  });
}

TEST(Overlap, DecidesHugeInterleavedViews) {
  constexpr std::int64_t rows = std::int64_t{1} << 30;
  const auto at = [](std::size_t offset, const Dims& shape, const Dims& strides) {
    return ConstTensorView(&memory.at(offset), DType::float32, shape, strides);
  };
  EXPECT_EQ(overlap(at(0, {rows, 100}, {200, 1}), at(100, {rows, 100}, {200, 1})), Overlap::no);
  EXPECT_EQ(overlap(at(0, {rows, 100}, {200, 1}), at(101, {rows, 100}, {200, 1})), Overlap::yes);
  EXPECT_EQ(overlap(at(0, {rows}, {2}), at(1, {rows}, {4})), Overlap::no);
  EXPECT_EQ(overlap(at(0, {rows, 100}, {400, 1}), at(100, {rows, 100}, {600, 1})), Overlap::no);
  EXPECT_EQ(self_overlap(at(0, {rows, rows}, {1, rows})), Overlap::no);
}

}  // namespace
}  // namespace fusedops::core
