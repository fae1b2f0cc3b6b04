#pragma once

// A tensor's way into UB and out of it, a tile at a time. Every tile has the walk's layout there,
// whatever its strides, so that the arithmetic sees only dense arrays.

#include "evens.h"
#if __NPU_ARCH__ == 2201
#include "../arch22/copies.h"
#else
#include "../arch35/copies.h"
#endif

namespace fusedops::ascend::FUSEDOPS_ARCH {

template <class T>
class Input {
 public:
  __aicore__ Input(TPipe& pipe, GM_ADDR data, const Walk& walk, const InputPlan& plan)
      : walk_(walk), plan_(plan), reader_(pipe, walk, plan), evens_(pipe, walk, plan) {
    if (!exists()) return;
    global_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(data));
    if (plan.skips_l2 != 0) global_.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    pipe.InitBuffer(queue_, plan.buffers, plan.buffer_bytes);
  }

  [[nodiscard]] __aicore__ bool exists() const { return plan_.buffers != 0; }

  /// The tile at its largest along each axis where the tensor is broadcast, which serves all
  /// others.
  [[nodiscard]] __aicore__ Tile widest(Tile tile) const {
    if (plan_.strides.row == 0) tile.rows = static_cast<uint32_t>(walk_.rows.length(0));
    if (plan_.strides.column == 0) tile.columns = static_cast<uint32_t>(walk_.columns.length(0));
    return tile;
  }

  /// Whether `load` would find nothing new.
  [[nodiscard]] __aicore__ bool has_loaded(const Tile& tile) const {
    return !is_queued_ && holds(tile, walk_.offset(plan_.strides, tile, 0));
  }

  /// Starts to bring in a tile, unless UB has its values already. `values()` may then be lost.
  __aicore__ void request(const Tile& tile) {
    const int64_t offset = walk_.offset(plan_.strides, tile, 0);
    if (holds(tile, offset)) return;
    release();
    staged_ = queue_.template AllocTensor<T>();
    copy(staged_, global_[offset], tile);
    for (uint32_t plane = 1; plane < tile.planes; ++plane) {
      copy(staged_[plane * plan_.plane_pitch], global_[walk_.offset(plan_.strides, tile, plane)],
           tile);
    }
    queue_.EnQue(staged_);
    is_queued_ = true;
    offset_ = offset;
    rows_ = tile.rows;
    columns_ = tile.columns;
  }

  /// Makes `values()` this tile's. Returns whether they are new.
  __aicore__ bool load(Tile tile) {
    request(tile);
    if (!is_queued_) return false;
    dequeue();
    tile.rows = rows_;  // An earlier request may have been for more.
    tile.columns = columns_;
    values_ = evens_.is_used() ? evens_.spread(staged_, tile) : reader_.spread(staged_, tile);
    return true;
  }

  /// Where the tile in UB starts in the tensor.
  [[nodiscard]] __aicore__ int64_t offset() const { return offset_; }

  /// The last tile. It may serve again, so it must not be written.
  [[nodiscard]] __aicore__ const LocalTensor<T>& values() const { return values_; }

  /// The arithmetic has no more use for `values()`, so a later tile can be on its way.
  __aicore__ void finish_tile() {
    if (plan_.is_reused == 0) release();
  }

  __aicore__ void release() {
    if (is_queued_) dequeue();
    if (offset_ >= 0) queue_.FreeTensor(staged_);
    offset_ = -1;
  }

 private:
  [[nodiscard]] __aicore__ bool holds(const Tile& tile, int64_t offset) const {
    return offset == offset_ && tile.planes == 1 && tile.rows <= rows_ && tile.columns <= columns_;
  }

  __aicore__ void copy(const LocalTensor<T>& to, const GlobalTensor<T>& from,
                       const Tile& tile) const {
    evens_.is_used() ? evens_.copy(to, from, tile) : reader_.copy(to, from, tile);
  }

  __aicore__ void dequeue() {
    staged_ = queue_.template DeQue<T>();
    is_queued_ = false;
  }

  const Walk& walk_;
  const InputPlan& plan_;
  Reader<T> reader_;
  EvensReader<T> evens_;
  GlobalTensor<T> global_;
  TQue<TPosition::VECIN, 1> queue_;
  LocalTensor<T> staged_;
  LocalTensor<T> values_;
  int64_t offset_ = -1;  // Of the tile in UB.
  uint32_t rows_ = 0;
  uint32_t columns_ = 0;
  bool is_queued_ = false;
};

template <class T>
class Output {
 public:
  __aicore__ Output(TPipe& pipe, GM_ADDR data, const Walk& walk, const OutputPlan& plan)
      : walk_(walk), plan_(plan) {
    if (plan.buffer_bytes == 0) return;
    global_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(data));
    pipe.InitBuffer(queue_, plan.buffers, plan.buffer_bytes);
  }

  /// What the next `send` will write. The first call waits until a buffer is free.
  __aicore__ const LocalTensor<T>& tensor() {
    if (!is_held_) values_ = queue_.template AllocTensor<T>();
    is_held_ = true;
    return values_;
  }

  /// Writes exactly the tile's elements. The tensor may still be read until `release`.
  __aicore__ void send(const Tile& tile) {
    if (plan_.is_stored == 0) return;
    queue_.EnQue(values_);
    values_ = queue_.template DeQue<T>();
    const Rows<T> rows{tile.rows, tile.columns, plan_.strides.row, plan_.pitch};
    for (uint32_t plane = 0; plane < tile.planes; ++plane) {
      copy_out(global_[walk_.offset(plan_.strides, tile, plane)],
               values_[plan_.start + plane * walk_.plane_pitch], rows);
    }
  }

  __aicore__ void store(const Tile& tile) {
    send(tile);
    release();
  }

  __aicore__ void release() {
    if (is_held_) queue_.FreeTensor(values_);
    is_held_ = false;
  }

 private:
  const Walk& walk_;
  const OutputPlan& plan_;
  GlobalTensor<T> global_;
  TQue<TPosition::VECOUT, 1> queue_;
  LocalTensor<T> values_;
  bool is_held_ = false;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
