#pragma once

// What the references of the families with a state share. None of it is the kernels' code.

#include <cstdint>
#include <functional>
#include <vector>

#include "harness/judge.h"
#include "ops/sequences/sequences.h"

namespace fusedops::harness {

/// A run of tokens, counted through the whole batch.
struct Run {
  std::int64_t first, length;
  std::int64_t slot;  ///< Negative if its outputs are zero.
  bool has_state;
};

/// Calls `judge_part(judge, run, part)` for all of the call's tokens. A slot that none of them
/// belongs to must keep every bit.
Verdict judge_runs(const core::Call& before, const core::Call& after, std::int64_t parts,
                   const std::function<void(Judge&, const Run&, std::int64_t)>& judge_part);

/// As many slots as the case's sequences use, and then these extents.
Dims per_slot(const Case& c, std::vector<std::int64_t> extents);

/// A row of a tensor that is not broadcast.
inline Row row_of(const ConstTensorView& view, std::int64_t index) {
  return {view, view.shape, index};
}

}  // namespace fusedops::harness
