#include "tests/sequence_cases.h"

#include <algorithm>
#include <numeric>

#include "ops/operators.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using harness::Case;
using harness::Layout;

Dims joined(Indices first, const Indices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Layout dense_or_not(const Dims& shape) { return one_in(2) ? Layout{shape} : any_layout(shape); }

Layout parameter(const Dims& shape) {
  Layout layout = dense_or_not(shape);
  if (one_in(2)) layout.dtype = DType::float32;
  return layout;
}

Layout any_state(const Dims& shape) {
  Layout layout = dense_or_not(shape);
  if (layout.strides.rank() == 0 && one_in(2)) {  // As another engine keeps it.
    const std::size_t last = shape.rank() - 1;
    layout.strides = contiguous_strides(shape);
    layout.strides[last - 1] = 1;
    layout.strides[last] = std::max<std::int64_t>(shape[last - 1], 1);
  }
  return layout;
}

Layout any_indices(const Indices& values, bool are_bools = false) {
  Layout layout = harness::of_indices(values);
  layout.strides = {between(1, 2)};
  if (!are_bools && one_in(2)) layout.dtype = DType::int64;
  return layout;
}

std::int64_t any_length() { return one_in(3) ? 1 : between(0, one_in(4) ? 70 : 10); }

/// Gives the case its index tensors. Returns the axes of its tokens, and the slots that it needs.
std::pair<Indices, std::int64_t> add_any_batch(Case& c) {
  const std::int64_t count = between(1, 4);
  Indices tokens{count, any_length()};
  if (one_in(2)) {
    Indices offsets{0};
    for (std::int64_t i = 0; i < count; ++i) offsets.push_back(offsets.back() + any_length());
    tensor(c, "offsets") = any_indices(offsets);
    tokens = {offsets.back() + (one_in(3) ? between(1, 3) : 0)};
  }
  Indices slots(count + between(0, 2));
  const std::int64_t available = std::ssize(slots);
  std::iota(slots.begin(), slots.end(), 0);
  for (std::int64_t& slot : slots) std::swap(slot, slots[between(0, available - 1)]);
  slots.resize(count);
  for (std::int64_t& slot : slots) slot = one_in(5) ? -between(1, 2) : slot;
  if (one_in(2)) tensor(c, "slots") = any_indices(slots);
  for (std::int64_t& flag : slots) flag = one_in(3) ? 0 : 1;
  if (one_in(2)) tensor(c, "has_state") = any_indices(slots, true);
  return {tokens, available};
}

}  // namespace

Case any_conv_case() {
  Case c(ops::causal_conv1d);
  const auto [tokens, slots] = add_any_batch(c);
  const std::int64_t channels = one_in(8) ? 8 * between(100, 270) : between(1, 140);
  const std::int64_t taps = one_in(2) ? 4 : between(1, ops::max_taps);
  tensor(c, "x") = dense_or_not(joined(tokens, {channels}));
  tensor(c, "out") = dense_or_not(c.shape());
  tensor(c, "weight") = parameter({channels, taps});
  if (one_in(2)) tensor(c, "bias") = parameter({channels});
  const std::int64_t kept = taps - 1 + between(0, one_in(4) ? 12 : 1);
  if (!one_in(4)) tensor(c, "state") = any_state({slots, kept, channels});
  c.options[0] = between(0, 1);
  return c;
}

Case any_delta_case() {
  Case c(ops::gated_delta_rule);
  const auto [tokens, slots] = add_any_batch(c);
  const auto any_size = [] {
    return one_in(3) ? 64 * between(1, one_in(6) ? 4 : 1) : between(1, one_in(6) ? 256 : 20);
  };
  const std::int64_t key_heads = between(1, 2);
  const std::int64_t heads = key_heads * between(1, one_in(4) ? 5 : 2);
  const std::int64_t keys = any_size();
  const std::int64_t values = any_size();
  for (const char* name : {"q", "k"}) {
    tensor(c, name) = dense_or_not(joined(tokens, {key_heads, keys}));
  }
  Layout v = dense_or_not(joined(tokens, {heads, values}));
  v.shared = one_in(4);  // In place.
  tensor(c, "v") = v;
  tensor(c, "out") = v.shared ? v : dense_or_not(v.shape);
  for (const char* name : {"g", "beta"}) tensor(c, name) = parameter(joined(tokens, {heads}));
  if (one_in(2)) {
    for (const char* name : {"A_log", "dt_bias"}) tensor(c, name) = parameter({heads});
  }
  Layout state = any_state({slots, heads, keys, values});
  if (!one_in(3)) state.dtype = DType::float32;
  if (!one_in(4)) tensor(c, "state") = state;
  if (one_in(3)) c.options[0] = -0.75F;
  c.options[1] = !one_in(3);
  return c;
}

Case any_sequence_case(DType dtype) {
  Case c = one_in(2) ? any_conv_case() : any_delta_case();
  c.dtype = dtype;
  return c;
}

}  // namespace fusedops::tests
