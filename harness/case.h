#pragma once

// A call of an operator, described without its data.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fusedops/layer_norm_args.h"
#include "fusedops/tensor.h"

namespace fusedops::harness {

enum class Op : std::uint8_t { silu_mul, mul_no_nan, layer_norm_fwd };

constexpr std::string_view to_text(Op op) {
  switch (op) {
    case Op::silu_mul: return "silu_mul";
    case Op::mul_no_nan: return "mul_no_nan";
    case Op::layer_norm_fwd: return "layer_norm_fwd";
  }
  return {};
}

struct Layout {
  Dims shape{};
  Dims strides{};           ///< Dense if left out.
  std::int64_t offset = 0;  ///< In elements, from an address aligned to a cache line.
  bool shared = false;      ///< The shared tensors of a case lie in one buffer.
};

enum class Values : std::uint8_t {
  normal,   ///< Mean 0 and deviation 2. A quarter of MulNoNan's x2 is zero.
  shifted,  ///< The first input has mean 100, which breaks a one-pass variance.
  extreme,  ///< Any bit pattern, and many zeros, infinities, NaNs and subnormals.
  finite,   ///< As extreme, but with no infinity or NaN, which would hide the rest of a group.
  every,    ///< SiluMul's x, x2 or z counts through all bit patterns, float32 in steps.
};

struct NormCase {
  LayerNormOptions options{};
  bool bias = false;
  bool float32_weight = false;
  std::int64_t weight_stride = 1;  ///< Of the bias too.
  std::int64_t stats_stride = 1;
};

struct Case {
  std::string name{};
  Op op = Op::silu_mul;
  DType dtype = DType::bfloat16;
  Layout a{};                   ///< x, or x1.
  std::optional<Layout> b{};    ///< other, x2 or z. Only the norm may leave it out.
  std::optional<Layout> out{};  ///< Dense if left out.
  NormCase norm{};
  Values values = Values::normal;
};

}  // namespace fusedops::harness
