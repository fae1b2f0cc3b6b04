#include "ops/sequences/sequences.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace fusedops::ops {

using namespace core;

namespace {

struct Slots {
  explicit Slots(const Call& call) : has_state(call.op->inputs - 1) {}

  std::size_t has_state;
  std::size_t slots = has_state - 1;
  std::size_t offsets = has_state - 2;
  std::size_t state = has_state - 3;
};

std::size_t token_axes(const Call& call) { return call.tensors[Slots(call).offsets] ? 1 : 2; }

Dims after_one(const Dims& dims) {
  std::array<std::int64_t, max_rank + 1> values{1};
  std::copy(dims.begin(), dims.end(), values.begin() + 1);
  return {values.data(), dims.rank() + 1};
}

}  // namespace

void set_sequences(Call& call, const Sequences& sequences) {
  const Slots of(call);
  if (sequences.state) call.tensors[of.state].emplace(*sequences.state);
  call.tensors[of.offsets] = sequences.offsets;
  call.tensors[of.slots] = sequences.slots;
  call.tensors[of.has_state] = sequences.has_state;
}

Sequences sequences_of(const Call& call) {
  const Slots of(call);
  Sequences found{{}, call.tensors[of.offsets], call.tensors[of.slots], call.tensors[of.has_state]};
  if (call.tensors[of.state]) found.state = call.writable(of.state);
  return found;
}

Status check_sequences(const Call& call, std::size_t axes, std::string_view names) {
  const std::string_view op = call.op->name;
  const Slots of(call);
  const auto [name, first] = call.argument(0);
  if (first.shape.rank() != token_axes(call) + axes) {
    return refuse(op, "{0} has shape {1}; expected [B, L, {2}], or [tokens, {2}] with offsets",
                  name, to_text(first.shape), names);
  }
  std::int64_t count = first.shape[0];
  if (call.tensors[of.offsets]) {
    const Dims& shape = call[of.offsets].shape;
    if (shape.rank() != 1 || shape[0] == 0) {
      return refuse(op, "offsets has shape {}; expected [B + 1]", to_text(shape));
    }
    count = shape[0] - 1;
  }
  for (const std::size_t slot : {of.slots, of.has_state}) {
    if (!call.tensors[slot]) continue;
    FUSEDOPS_TRY(check_shape(op, call.argument(slot), {count}, "one for each sequence"));
  }
  if (!call.tensors[of.state]) return {};
  const Dims& shape = call[of.state].shape;
  if (shape.rank() != axes + 2) {
    return refuse(op, "state has shape {}; expected {} axes, of which the first is the slot",
                  to_text(shape), axes + 2);
  }
  if (call.tensors[of.slots] || shape[0] >= count) return {};
  return refuse(op, "state has shape {}; expected a slot for each of the {} sequences",
                to_text(shape), count);
}

Dims per_token(const Call& call, std::initializer_list<std::int64_t> extents) {
  std::array<std::int64_t, max_rank> values{};
  auto* rest = std::copy_n(call[0].shape.begin(), token_axes(call), values.begin());
  std::copy(extents.begin(), extents.end(), rest);
  return {values.data(), token_axes(call) + extents.size()};
}

ConstTensorView with_plain_strides(ConstTensorView view) {
  for (std::size_t axis = 0; axis < view.shape.rank(); ++axis) {
    if (view.shape[axis] == 1) view.strides[axis] = 1;
  }
  return view;
}

ConstTensorView as_batch(const Call& call, std::size_t slot) {
  const ConstTensorView view = with_plain_strides(call[slot]);
  if (token_axes(call) == 2) return view;
  return {view.data, view.dtype, after_one(view.shape), after_one(view.strides)};
}

}  // namespace fusedops::ops
