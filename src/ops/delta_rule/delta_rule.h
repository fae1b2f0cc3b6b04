#pragma once

// The gated delta rule: a matrix for each head, which every token decays, corrects and reads.

#include "ops/sequences/sequences.h"

namespace fusedops::ops {

/// The most that K and V may be.
inline constexpr std::int64_t max_head_size = 256;
/// Added to a query's or a key's sum of squares.
inline constexpr double l2norm_eps = 1e-6;

core::ShapeRule shapes_of_delta_rule;

inline constexpr core::Operator gated_delta_rule{
    "gated_delta_rule",
    core::Family::delta_rule,
    "S = exp(g) * S; S += k (beta * (v - S^T k))^T; out = scale * S^T q, for each token",
    {{"q", core::Role::input, {core::floats}},
     {"k", core::Role::input, core::like("q")},
     {"v", core::Role::input, core::like("q")},
     {"g", core::Role::input, core::like("q", {DType::float32})},
     {"beta", core::Role::input, core::like("q", {DType::float32})},
     {"A_log", core::Role::optional, core::like("q", {DType::float32})},
     {"dt_bias", core::Role::optional, core::like("q", {DType::float32})},
     {"state", core::Role::state, core::like("q", {DType::float32})},
     offsets_parameter,
     slots_parameter,
     has_state_parameter,
     {"out", core::Role::output, core::like("q"), {"v"}}},
    {{"scale", core::unset, "Multiplies the output; by default K^-0.5", true},
     {"l2norm", true, "Give each q and k length 1 first", true}},
    shapes_of_delta_rule};

/// Its slots.
namespace delta_rule {
enum Slot : std::uint8_t {
  q,
  k,
  v,
  g,
  beta,
  a_log,
  dt_bias,
  state,
  offsets,
  slots,
  has_state,
  out
};
}

/// A call that is checked. Tokens are `as_batch`.
struct DeltaRuleProblem {
  DeltaRuleInputs in;
  ConstTensorView out;
  Sequences sequences;
  float scale;
  bool l2norm;
};

DeltaRuleProblem fold_delta_rule(const core::Call& call);

}  // namespace fusedops::ops
