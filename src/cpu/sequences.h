#pragma once

// A call's sequences, from index tensors in host memory.

#include <cstdint>
#include <string_view>
#include <vector>

#include "cpu/copy.h"
#include "fusedops/sequence_args.h"
#include "fusedops/status.h"

namespace fusedops::cpu {

struct Sequence {
  std::int64_t row;     ///< Of the batch; 0 if tokens are packed.
  std::int64_t first;   ///< Token of that row.
  std::int64_t length;  ///< At least 1.
  std::int64_t slot;    ///< Negative if the outputs are only zeros.
  bool has_state;       ///< False if the call has none.
};

/// Together they cover every token of `[B, L, ...]`, once. It refuses bad indices.
Status read_sequences(std::string_view op, const Sequences& given, const Dims& batch,
                      std::vector<Sequence>& sequences);

/// The address of an element, whose further indices are 0. The caller knows if it may write there.
template <class Void, class... Indices>
void* element_at(const BasicTensorView<Void>& view, Indices... indices) {
  std::int64_t offset = 0;
  std::size_t axis = 0;
  ((offset += indices * view.strides[axis++]), ...);
  return offset_by(const_cast<void*>(view.data), offset * element_size(view.dtype));
}

}  // namespace fusedops::cpu
