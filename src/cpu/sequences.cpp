#include "cpu/sequences.h"

#include <algorithm>
#include <utility>

#include "core/checks.h"
#include "core/shape.h"
#include "core/types.h"

namespace fusedops::cpu {
namespace {

std::int64_t index_at(const ConstTensorView& view, std::int64_t i) {
  const void* element = element_at(view, i);
  switch (view.dtype) {
    case DType::int32: return *static_cast<const std::int32_t*>(element);
    case DType::int64: return *static_cast<const std::int64_t*>(element);
    case DType::boolean: return *static_cast<const std::uint8_t*>(element);
    default: core::no_code_for(view.dtype);
  }
}

Status check_slots(std::string_view op, const std::vector<Sequence>& sequences,
                   std::int64_t available) {
  std::vector<std::int64_t> used;
  for (std::size_t i = 0; i < sequences.size(); ++i) {
    const std::int64_t slot = sequences[i].slot;
    if (slot >= available) {
      return core::refuse(op, "slots[{}] is {}; expected less than {}, the slots of state", i, slot,
                          available);
    }
    if (slot >= 0) used.push_back(slot);
  }
  std::ranges::sort(used);
  const auto twice = std::ranges::adjacent_find(used);
  if (twice == used.end()) return {};
  return core::refuse(op, "slots has {} twice; expected a slot of its own for each sequence",
                      *twice);
}

}  // namespace

Status read_sequences(std::string_view op, const Sequences& given, const Dims& batch,
                      std::vector<Sequence>& sequences) {
  const std::int64_t tokens = batch[1];
  std::int64_t end = given.offsets ? index_at(*given.offsets, 0) : 0;
  if (end != 0) return core::refuse(op, "offsets[0] is {}; expected 0", end);
  const std::int64_t count = given.offsets ? given.offsets->shape[0] - 1 : batch[0];
  sequences.reserve(count + 1);
  for (std::int64_t i = 0; i < count; ++i) {
    Sequence& s = sequences.emplace_back(Sequence{i, 0, tokens, i, given.state.has_value()});
    if (given.slots) s.slot = index_at(*given.slots, i);
    if (given.has_state && index_at(*given.has_state, i) == 0) s.has_state = false;
    if (!given.offsets) continue;
    s.row = 0;
    s.first = std::exchange(end, index_at(*given.offsets, i + 1));
    if (end < s.first || end > tokens) {
      return core::refuse(op,
                          "offsets[{}] is {}; expected from {}, the one before, to {}, the tokens",
                          i + 1, end, s.first, tokens);
    }
    s.length = end - s.first;
  }
  if (given.state && given.slots) FUSEDOPS_TRY(check_slots(op, sequences, given.state->shape[0]));
  if (given.offsets) sequences.push_back({0, end, tokens - end, -1, false});
  std::erase_if(sequences, [](const Sequence& s) { return s.length == 0; });
  return {};
}

}  // namespace fusedops::cpu
