#include "ops/delta_rule/delta_rule.h"

#include <cmath>

#include "core/float_mode.h"
#include "core/shape.h"
#include "core/text.h"

namespace fusedops::ops {

using namespace core;
using namespace delta_rule;

namespace {

constexpr std::string_view op = gated_delta_rule.name;

Status check_heads(const Call& call) {
  const Dims& keys = call[q].shape;
  const Dims& values = call[v].shape;
  FUSEDOPS_TRY(check_shape(op, call.argument(k), keys, "the shape of q"));
  const std::int64_t heads = broadcast_extent(values, 1);
  FUSEDOPS_TRY(check_shape(op, call.argument(v),
                           per_token(call, {heads, broadcast_extent(values, 0)}),
                           "q's tokens, and then HV and V"));
  const std::int64_t key_heads = broadcast_extent(keys, 1);
  if (key_heads == 0 ? heads != 0 : heads % key_heads != 0) {
    return refuse(op, "v has {} heads; expected a multiple of q's {}", heads, key_heads);
  }
  for (const Slot slot : {q, v}) {
    const auto [name, view] = call.argument(slot);
    const std::int64_t size = broadcast_extent(view.shape, 0);
    if (size >= 1 && size <= max_head_size) continue;
    return refuse(op, "{} has shape {}; expected a last extent from 1 to {}", name,
                  to_text(view.shape), max_head_size);
  }
  return {};
}

}  // namespace

Status shapes_of_delta_rule(const Call& call, OutputShapes& shapes) {
  FUSEDOPS_TRY(check_sequences(call, 2, "H, K"));
  FUSEDOPS_TRY(check_heads(call));
  const Dims& values = call[v].shape;
  const std::int64_t heads = broadcast_extent(values, 1);
  for (const Slot slot : {g, beta}) {
    FUSEDOPS_TRY(check_shape(op, call.argument(slot), per_token(call, {heads}),
                             "one value for each token and head of v"));
  }
  if (call.tensors[a_log].has_value() != call.tensors[dt_bias].has_value()) {
    return refuse(op, "{} is missing; expected A_log and dt_bias together",
                  call.tensors[a_log] ? "dt_bias" : "A_log");
  }
  for (const Slot slot : {a_log, dt_bias}) {
    if (!call.tensors[slot]) continue;
    FUSEDOPS_TRY(check_shape(op, call.argument(slot), {heads}, "one value for each head of v"));
  }
  if (call.tensors[state]) {
    const Dims expected{call[state].shape[0], heads, broadcast_extent(call[q].shape, 0),
                        broadcast_extent(values, 0)};
    FUSEDOPS_TRY(check_shape(op, call.argument(state), expected, "that is [slots, HV, K, V]"));
  }
  if (const float scale = std::get<float>(call.options[0]); std::isinf(scale)) {
    return refuse(op, "scale is {}; expected a finite float32 value", scale);
  }
  shapes[0] = {values, "the shape of v"};
  return {};
}

DeltaRuleProblem fold_delta_rule(const Call& call) {
  float scale = std::get<float>(call.options[0]);
  if (std::isnan(scale)) {
    const DefaultFloatMode mode;
    const volatile auto size = static_cast<double>(broadcast_extent(call[q].shape, 0));
    scale = convert_option<float>(1 / std::sqrt(size));
  }
  return {{as_batch(call, q), as_batch(call, k), as_batch(call, v), as_batch(call, g),
           as_batch(call, beta), call.tensors[a_log], call.tensors[dt_bias]},
          as_batch(call, out),
          sequences_of(call),
          scale,
          std::get<bool>(call.options[1])};
}

}  // namespace fusedops::ops
