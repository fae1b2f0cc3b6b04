#include "harness/sequences.h"

#include <algorithm>
#include <cstring>

namespace fusedops::harness {
namespace {

std::int64_t entry(const ConstTensorView& indices, std::int64_t i) {
  return read_index(indices.data, indices.dtype, i * indices.strides[0]);
}

std::vector<Run> runs_of(const core::Call& call) {
  const auto [state, offsets, slots, has_state] = ops::sequences_of(call);
  const Dims& shape = call[0].shape;
  const std::int64_t count = offsets ? offsets->shape[0] - 1 : shape[0];
  std::vector<Run> runs;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t first = offsets ? entry(*offsets, i) : i * shape[1];
    runs.push_back({first, offsets ? entry(*offsets, i + 1) - first : shape[1],
                    slots ? entry(*slots, i) : i,
                    state && (!has_state || entry(*has_state, i) != 0)});
  }
  if (offsets) {
    runs.push_back({entry(*offsets, count), shape[0] - entry(*offsets, count), -1, false});
  }
  std::erase_if(runs, [](const Run& run) { return run.length == 0; });
  return runs;
}

bool keeps_its_bits(const TensorView& before, const TensorView& after, std::int64_t slot) {
  const std::int64_t size = element_size(before.dtype);
  const std::int64_t rows = row_count(before.shape) / before.shape[0];
  for (std::int64_t index = slot * rows; index < (slot + 1) * rows; ++index) {
    const Row row = row_of(before, index);
    for (std::int64_t i = 0; i < row_length(before.shape); ++i) {
      const auto at = [&](const void* data) {
        return static_cast<const char*>(data) + row.offset(i) * size;
      };
      if (std::memcmp(at(before.data), at(after.data), size) != 0) return false;
    }
  }
  return true;
}

}  // namespace

Verdict judge_runs(const core::Call& before, const core::Call& after, std::int64_t parts,
                   const std::function<void(Judge&, const Run&, std::int64_t)>& judge_part) {
  const std::vector<Run> runs = runs_of(before);
  // The rows' length only says if threads are worth starting.
  Verdict verdict = judge_rows(
      {std::ssize(runs) * parts, 100 * row_count(before[0].shape) + 1},
      [&](Judge& judge, std::int64_t i) { judge_part(judge, runs[i / parts], i % parts); });
  const std::optional<TensorView> old = ops::sequences_of(before).state;
  const std::optional<TensorView> now = ops::sequences_of(after).state;
  for (std::int64_t slot = 0; old && now && slot < old->shape[0]; ++slot) {
    if (std::ranges::count(runs, slot, &Run::slot) != 0 || keeps_its_bits(*old, *now, slot)) {
      continue;
    }
    verdict.failure = fmt::format("slot {} of state has changed; expected it to stay", slot);
  }
  return verdict;
}

Dims per_slot(const Case& c, std::vector<std::int64_t> extents) {
  const std::optional<Layout>& offsets = c.tensors[c.op->slot_of("offsets")];
  std::int64_t count = offsets ? std::ssize(offsets->indices) - 1 : c.shape()[0];
  for (const Layout slots = c.tensors[c.op->slot_of("slots")].value_or(Layout{});
       const std::int64_t slot : slots.indices) {
    count = std::max(count, std::min(slot, INT64_MAX - 1) + 1);
  }
  extents.insert(extents.begin(), count);
  return extents;
}

}  // namespace fusedops::harness
