// Two calls that work and one that is refused.

#include <fusedops/fusedops.h>

#include <array>
#include <cstdio>

using fusedops::DType;
using fusedops::Status;
using fusedops::TensorView;
using Floats = std::array<float, 4>;

namespace {

void show(const char* op, const Status& status, const Floats& y) {
  if (status.ok()) {
    std::printf("%s: %.3f %.3f %.3f %.3f\n", op, y[0], y[1], y[2], y[3]);
  } else {
    std::puts(status.message().c_str());
  }
}

}  // namespace

int main() {
  Floats x{-1, 0, 1, 2};
  Floats ones{1, 1, 1, 1};
  std::array<float, 2> per_row{1, 2};
  Floats y{};

  // A view is an address, a type, a shape and, unless it is dense, strides.
  const TensorView matrix(x.data(), DType::float32, {2, 2});
  const TensorView column(per_row.data(), DType::float32, {2, 1});
  const TensorView result(y.data(), DType::float32, {2, 2});
  show("silu_mul", fusedops::silu_mul(matrix, column, result), y);

  const fusedops::LayerNormInputs inputs{{x.data(), DType::float32, {4}},
                                         {ones.data(), DType::float32, {4}}};
  const fusedops::LayerNormOutputs outputs{{y.data(), DType::float32, {4}}};
  fusedops::LayerNormOptions options;
  options.eps = 1e-5;
  show("layer_norm_fwd", fusedops::layer_norm_fwd(inputs, outputs, options), y);

  const TensorView halves(ones.data(), DType::float16, {2, 2});
  show("mul_no_nan", fusedops::mul_no_nan(matrix, halves, result), y);
}
