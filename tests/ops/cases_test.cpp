// The table of cases, and offsets too large for it.

#include "tests/cases.h"

#include <sys/mman.h>

#include "harness/elements.h"
#include "harness/model_cases.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

TEST_P(Contract, ElementwiseLayouts) { expect_right(elementwise_cases()); }
TEST_P(Contract, NormOptions) { expect_right(norm_option_cases()); }
TEST_P(Contract, NormLayouts) { expect_right(norm_layout_cases()); }
TEST_P(Contract, LengthsAndMisalignments) { expect_right(edge_cases()); }
TEST_P(Contract, LargeTensors) { expect_right(large_cases(dtype())); }

TEST_P(Contract, ModelShapes) {
  expect_right(harness::model_cases(1));
  expect_right(harness::model_cases(7));
}

/// Address space that costs memory only where it is touched.
class SparseMemory {
 public:
  explicit SparseMemory(std::size_t bytes)
      : bytes_(bytes),
        data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {}
  ~SparseMemory() { munmap(data_, bytes_); }
  SparseMemory(const SparseMemory&) = delete;
  SparseMemory& operator=(const SparseMemory&) = delete;

  [[nodiscard]] void* data() const { return data_; }

 private:
  std::size_t bytes_;
  void* data_;
};

TEST_P(Contract, OffsetsPastTwoToThe32) {
  constexpr std::int64_t far = (std::int64_t{1} << 32) + 1000;
  const SparseMemory memory((far + 1000) * element_size(dtype()));
  ASSERT_NE(memory.data(), MAP_FAILED);
  const auto view = [&](std::int64_t offset, const Dims& shape, const Dims& strides) {
    return TensorView(static_cast<char*>(memory.data()) + offset * element_size(dtype()), dtype(),
                      shape, strides);
  };
  for (std::int64_t i = 0; i < 600; ++i) {
    harness::write_element(memory.data(), dtype(), i, static_cast<double>(i % 17) - 8);
    harness::write_element(memory.data(), dtype(), far + i, static_cast<double>(i % 13) / 4);
  }

  const std::vector<std::pair<Dims, Dims>> layouts{
      {{2, 300}, {far, 1}}, {{2, 5}, {far, 1}}, {{300, 2}, {1, far}}};
  for (const auto& [shape, strides] : layouts) {
    const TensorView x = view(0, shape, strides);
    const TensorView z = view(300, shape, strides);
    const TensorView y = view(600, shape, strides);
    ASSERT_TRUE(succeeds(silu_mul(x, z, y, context())));
    EXPECT_EQ(judge_gate(ops::silu_mul, x, z, y).failure, "");
    ASSERT_TRUE(succeeds(mul_no_nan(x, z, y, context())));
    EXPECT_EQ(judge_gate(ops::mul_no_nan, x, z, y).failure, "");

    Tensor weight = Tensor::of_shape(dtype(), {shape[1]});
    const LayerNormInputs in{x, weight.view(), {}, z};
    ASSERT_TRUE(succeeds(layer_norm_fwd(in, {y}, {}, context())));
    EXPECT_EQ(judge_layer_norm(in, {y}, {}).failure, "");
  }
}

}  // namespace
}  // namespace fusedops::tests
