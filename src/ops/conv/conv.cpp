#include "ops/conv/conv.h"

#include "core/shape.h"
#include "core/text.h"

namespace fusedops::ops {

using namespace core;
using namespace conv;

Status shapes_of_conv(const Call& call, OutputShapes& shapes) {
  constexpr std::string_view op = causal_conv1d.name;
  FUSEDOPS_TRY(check_sequences(call, 1, "C"));
  const std::int64_t channels = broadcast_extent(call[x].shape, 0);
  const Dims& taps = call[weight].shape;
  if (taps.rank() != 2 || taps[0] != channels || taps[1] < 1 || taps[1] > max_taps) {
    return refuse(op, "weight has shape {}; expected [{}, W] for x's channels, with W from 1 to {}",
                  to_text(taps), channels, max_taps);
  }
  if (call.tensors[bias]) {
    FUSEDOPS_TRY(check_shape(op, call.argument(bias), {channels}, "the last extent of x"));
  }
  if (call.tensors[state]) {
    const Dims& kept = call[state].shape;
    if (kept[1] < taps[1] - 1 || kept[2] != channels) {
      return refuse(op, "state has shape {}; expected [slots, S, {}], with S at least {}",
                    to_text(kept), channels, taps[1] - 1);
    }
  }
  shapes[0] = {call[x].shape, "the shape of x"};
  return {};
}

ConvProblem fold_conv(const Call& call) {
  return {as_batch(call, x),  with_plain_strides(call[weight]),
          call.tensors[bias], as_batch(call, out),
          sequences_of(call), static_cast<Activation>(std::get<std::int64_t>(call.options[0]))};
}

}  // namespace fusedops::ops
