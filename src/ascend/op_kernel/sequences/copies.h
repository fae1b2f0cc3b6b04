#pragma once

// Copies of rows whose stride is the caller's, whatever it is.

#include "../common/prelude.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

template <class T>
__aicore__ inline GlobalTensor<T> global_at(GM_ADDR data, int64_t offset) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(data) + offset);
  return tensor;
}

/// How many of the rows one call can take: its gap is unsigned, and has 32 bits.
template <class T>
__aicore__ inline uint32_t rows_in_a_call(const Rows<T>& rows) {
  const int64_t gap = rows.stride - rows.columns;
  return gap >= 0 && gap <= int64_t{0xFFFFFFFF / sizeof(T)} ? rows.rows : 1;
}

template <class T>
__aicore__ inline void read_rows(const LocalTensor<T>& to, const GlobalTensor<T>& from,
                                 Rows<T> rows) {
  const uint32_t all = rows.rows;
  rows.rows = rows_in_a_call(rows);
  for (uint32_t row = 0; row < all; row += rows.rows) {
    DataCopyPad(to[row * rows.pitch], from[row * rows.stride], rows.params(true),
                DataCopyPadExtParams<T>());
  }
}

template <class T>
__aicore__ inline void write_rows(const GlobalTensor<T>& to, const LocalTensor<T>& from,
                                  Rows<T> rows) {
  const uint32_t all = rows.rows;
  rows.rows = rows_in_a_call(rows);
  for (uint32_t row = 0; row < all; row += rows.rows) {
    DataCopyPad(to[row * rows.stride], from[row * rows.pitch], rows.params(false));
  }
}

/// Buffers that the vector unit fills, and that are then copied out.
class Outbox {
 public:
  __aicore__ Outbox(TPipe& pipe, uint32_t buffers, uint32_t bytes) {
    if (bytes != 0) pipe.InitBuffer(queue_, buffers, bytes);
  }

  /// The vector unit waits until one is free.
  template <class T>
  __aicore__ LocalTensor<T> take() {
    return queue_.AllocTensor<T>();
  }

  /// Writes the rows that begin `start` elements into the buffer, and frees that.
  template <class T>
  __aicore__ void send(const GlobalTensor<T>& to, LocalTensor<T> buffer, const Rows<T>& rows,
                       uint32_t start = 0) {
    queue_.EnQue(buffer);
    buffer = queue_.DeQue<T>();
    write_rows(to, buffer[start], rows);
    queue_.FreeTensor(buffer);
  }

  template <class T>
  __aicore__ void discard(LocalTensor<T> buffer) {
    queue_.FreeTensor(buffer);
  }

 private:
  TQue<TPosition::VECOUT, 1> queue_;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
