#include "harness/model_cases.h"

namespace fusedops::harness {

std::vector<Case> model_cases(std::int64_t tokens) {
  constexpr std::int64_t ffn = 17408;
  const Layout wide{{tokens, ffn}};
  const Layout heads{{48 * tokens, 128}};
  const Layout mamba{{tokens, 8192}};
  const Layout hidden{{tokens, 4096}};
  return {
      {.name = "FFN", .op = Op::silu_mul, .a = wide, .b = wide},
      {.name = "FFN, packed",
       .op = Op::silu_mul,
       .a = {{tokens, ffn}, {2 * ffn, 1}, 0, true},
       .b = Layout{{tokens, ffn}, {2 * ffn, 1}, ffn, true}},
      {.name = "Mask", .op = Op::mul_no_nan, .a = wide, .b = wide},
      {.name = "Mask by row", .op = Op::mul_no_nan, .a = wide, .b = Layout{{ffn}}},
      {.name = "Mask by column", .op = Op::mul_no_nan, .a = wide, .b = Layout{{tokens, 1}}},
      {.name = "Mask by scalar", .op = Op::mul_no_nan, .a = wide, .b = Layout{}},
      {.name = "Gated RMSNorm",
       .op = Op::layer_norm_fwd,
       .a = heads,
       .b = heads,
       .norm = {.options = {.is_rms_norm = true}}},
      {.name = "RMSNorm, offset 1",
       .op = Op::layer_norm_fwd,
       .a = {{tokens, 5120}},
       .norm = {.options = {.is_rms_norm = true, .weight_offset = 1}}},
      {.name = "Gate first, 8 groups",
       .op = Op::layer_norm_fwd,
       .a = mamba,
       .b = mamba,
       .norm = {.options = {.group_size = 1024, .norm_before_gate = false, .is_rms_norm = true}}},
      {.name = "Gated LayerNorm",
       .op = Op::layer_norm_fwd,
       .a = hidden,
       .b = hidden,
       .norm = {.bias = true}},
  };
}

}  // namespace fusedops::harness
