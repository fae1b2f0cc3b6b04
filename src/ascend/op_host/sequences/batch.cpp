#include "ascend/op_host/sequences/batch.h"

#include <algorithm>

#include "ascend/op_host/architecture.h"

namespace fusedops::ascend {
namespace {

IndexPlan plan_of(const std::optional<ConstTensorView>& view) {
  if (!view) return {};
  return {view->strides[0], static_cast<std::uint32_t>(element_size(view->dtype))};
}

}  // namespace

BatchTiling batch_of(const Sequences& sequences, const Dims& tokens) {
  return {sequences.offsets ? sequences.offsets->shape[0] - 1 : tokens[0],
          tokens[1],
          sequences.state ? sequences.state->shape[0] : -1,
          0,
          plan_of(sequences.offsets),
          plan_of(sequences.slots),
          plan_of(sequences.has_state)};
}

TokenStrides token_strides(const ConstTensorView& view) {
  return {view.strides[0], view.strides[1], view.strides[2]};
}

Lengths::Lengths(const BatchTiling& batch)
    : sequences(std::max<std::int64_t>(batch.sequences, 1)),
      tokens(batch.tokens * (batch.offsets.element_bytes == 0 ? sequences : 1)),
      mean(ceil_div(tokens, sequences)),
      longest(batch.tokens) {}

}  // namespace fusedops::ascend
