#pragma once

// What the families that carry a state share: batches, packing and slots.

#include <cstdint>
#include <optional>

#include "core/call.h"
#include "fusedops/sequence_args.h"

namespace fusedops::ops {

/// An operator's inputs end with its state and these three.
inline constexpr core::Parameter offsets_parameter{
    "offsets", core::Role::optional, {core::indices}};
inline constexpr core::Parameter slots_parameter{"slots", core::Role::optional, {core::indices}};
inline constexpr core::Parameter has_state_parameter{
    "has_state", core::Role::optional, {{DType::boolean}}};

constexpr bool has_sequences(const core::Operator& op) {
  return op.tensors[op.inputs - 1].name == has_state_parameter.name;
}

void set_sequences(core::Call& call, const Sequences& sequences);
Sequences sequences_of(const core::Call& call);

/// Checks the index tensors' shapes, the state's rank and slots, and that the first input has
/// `axes` after those of its tokens. `names` lists them, as in "H, K".
Status check_sequences(const core::Call& call, std::size_t axes, std::string_view names);

/// The first input's axes of tokens, and then these.
Dims per_token(const core::Call& call, std::initializer_list<std::int64_t> extents);

/// The same elements, with a stride of 1 on any axis that has only one.
ConstTensorView with_plain_strides(ConstTensorView view);

/// That too, as `[B, L, ...]`: packed tokens are a batch of one row.
ConstTensorView as_batch(const core::Call& call, std::size_t slot);

}  // namespace fusedops::ops
