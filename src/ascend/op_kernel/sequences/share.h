#pragma once

// Which sequences a core has, from index tensors that only the device reads.

#include "../common/prelude.h"
#include "tiling_data.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

__aicore__ inline int64_t clamped(int64_t value, int64_t least, int64_t most) {
  const int64_t above = value < least ? least : value;
  return above < most ? above : most;
}

/// The length of a tile, given what is left.
__aicore__ inline uint32_t at_most(uint32_t most, int64_t left) {
  return static_cast<uint32_t>(left < most ? left : most);
}

struct Sequence {
  int64_t row;    ///< Of the batch; 0 if tokens are packed.
  int64_t first;  ///< Token of that row.
  int64_t length;
  int64_t slot;
  bool is_padding;  ///< Its outputs are zeros, and that is all.
  bool reads_state;
  bool writes_state;

  [[nodiscard]] __aicore__ int64_t offset(const TokenStrides& strides, int64_t token,
                                          int64_t head = 0) const {
    return row * strides.sequence + (first + token) * strides.token + head * strides.head;
  }
};

/// A core has the work from `from / whole` to `to / whole` of this sequence. `whole` is its cost
/// times the number of cores.
struct Part {
  Sequence sequence;
  int64_t from;
  int64_t to;
  int64_t whole;
};

struct IndexTensors {
  GM_ADDR offsets;
  GM_ADDR slots;
  GM_ADDR has_state;
};

class Indices {
 public:
  __aicore__ Indices(GM_ADDR data, const IndexPlan& plan) : data_(data), plan_(plan) {}

  [[nodiscard]] __aicore__ bool exist() const { return plan_.element_bytes != 0; }

  [[nodiscard]] __aicore__ int64_t at(int64_t index, int64_t otherwise) const {
    if (plan_.element_bytes == sizeof(int32_t)) return read<int32_t>(index);
    if (plan_.element_bytes == sizeof(int64_t)) return read<int64_t>(index);
    return exist() ? read<uint8_t>(index) : otherwise;
  }

 private:
  template <class T>
  [[nodiscard]] __aicore__ int64_t read(int64_t index) const {
    GlobalTensor<T> values;
    values.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(data_));
    return values.GetValue(index * plan_.stride);
  }

  GM_ADDR data_;
  const IndexPlan& plan_;
};

/// Lays the sequences along a line by their cost, once for each of `passes`, and gives each core an
/// equal stretch of it. So one long prompt among many single tokens is shared as evenly as a batch
/// of equals.
///
/// Offsets are clamped to the tokens, and a slot past the state's last counts as padding. Bad
/// indices can thus spoil results, but lead nowhere outside the tensors.
class Share {
 public:
  __aicore__ Share(const IndexTensors& tensors, const BatchTiling& batch, int64_t passes)
      : batch_(batch),
        offsets_(tensors.offsets, batch.offsets),
        slots_(tensors.slots, batch.slot_numbers),
        has_state_(tensors.has_state, batch.has_state),
        cores_(GetBlockNum()),
        begin_(GetBlockIdx() * passes),
        end_(begin_ + passes) {}

  [[nodiscard]] __aicore__ int64_t first_pass() const { return begin_ / cores_; }
  [[nodiscard]] __aicore__ int64_t last_pass() const { return (end_ - 1) / cores_; }

  __aicore__ void start(int64_t pass) {
    const int64_t from = clamped(begin_ - pass * cores_, 0, cores_);
    const int64_t to = clamped(end_ - pass * cores_, 0, cores_);
    used_ = batch_.sequences * batch_.tokens;
    tail_ = tail_end_ = 0;
    if (offsets_.exist()) {
      used_ =
          batch_.sequences == 0 ? 0 : clamped(offsets_.at(batch_.sequences, 0), 0, batch_.tokens);
      tail_ = used_ + (batch_.tokens - used_) * from / cores_;
      tail_end_ = used_ + (batch_.tokens - used_) * to / cores_;
    }
    const int64_t cost = used_ + batch_.sequences * batch_.sequence_cost;
    from_ = cost * from;
    to_ = cost * to;

    index_ = token_ = 0;
    for (int64_t after = batch_.sequences; after - index_ > 1;) {
      const int64_t middle = (index_ + after) / 2;
      if (const int64_t token = first_token(middle); position(middle, token) <= from_) {
        index_ = middle;
        token_ = token;
      } else {
        after = middle;
      }
    }
  }

  /// The last part may be the core's share of the tokens that no sequence has.
  __aicore__ bool next(Part& part) {
    while (index_ < batch_.sequences && position(index_, token_) < to_) {
      const int64_t index = index_++;
      const int64_t first = token_;
      token_ = clamped(first_token(index_), first, used_);
      if (token_ == first) continue;
      const int64_t begin = position(index, first);
      const int64_t whole = position(index_, token_) - begin;
      part = {sequence(index, first, token_ - first), clamped(from_ - begin, 0, whole),
              clamped(to_ - begin, 0, whole), whole};
      return true;
    }
    if (tail_ == tail_end_) return false;
    const int64_t whole = position(1, tail_end_ - tail_);
    part = {{0, tail_, tail_end_ - tail_, -1, true, false, false}, 0, whole, whole};
    tail_ = tail_end_;
    return true;
  }

 private:
  /// Counted through the whole batch.
  [[nodiscard]] __aicore__ int64_t first_token(int64_t index) const {
    if (index == batch_.sequences) return used_;
    return offsets_.exist() ? clamped(offsets_.at(index, 0), 0, used_) : index * batch_.tokens;
  }

  [[nodiscard]] __aicore__ int64_t position(int64_t index, int64_t token) const {
    return (token + index * batch_.sequence_cost) * cores_;
  }

  [[nodiscard]] __aicore__ Sequence sequence(int64_t index, int64_t first, int64_t length) const {
    const int64_t slot = slots_.at(index, index);
    const bool has_slot = slot >= 0 && slot < batch_.slots;
    const bool is_packed = offsets_.exist();
    return {is_packed ? 0 : index,
            is_packed ? first : 0,
            length,
            slot,
            slot < 0 || (batch_.slots >= 0 && !has_slot),
            has_slot && has_state_.at(index, 1) != 0,
            has_slot};
  }

  const BatchTiling& batch_;
  Indices offsets_;
  Indices slots_;
  Indices has_state_;
  int64_t cores_;
  int64_t begin_;  // Of the core's stretch, where a pass is `cores_` long.
  int64_t end_;

  // Of this pass.
  int64_t used_ = 0;  // The tokens of all sequences.
  int64_t from_ = 0;  // The core's stretch, as positions.
  int64_t to_ = 0;
  int64_t index_ = 0;  // The next sequence,
  int64_t token_ = 0;  // and its first token.
  int64_t tail_ = 0;
  int64_t tail_end_ = 0;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
