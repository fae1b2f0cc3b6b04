// The usual shape of a kernel on TQue: copy in, compute and copy out, one tile after another.
#pragma once

#include "rows.h"

namespace calibration {

template <class T>
class Inlet {
 public:
  void open(TPipe& pipe, int buffers, uint32_t count) {
    pipe.InitBuffer(queue_, buffers, count * sizeof(T));
  }
  void request(const GlobalTensor<T>& from, uint32_t count) {
    const LocalTensor<T> to = queue_.template AllocTensor<T>();
    DataCopyPad(to, from, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0),
                DataCopyPadExtParams<T>());
    queue_.EnQue(to);
  }
  const LocalTensor<T>& take() { return taken_ = queue_.template DeQue<T>(); }
  void give_back() { queue_.FreeTensor(taken_); }

 private:
  TQue<TPosition::VECIN, 1> queue_;
  LocalTensor<T> taken_;
};

template <class T>
class Outlet {
 public:
  void open(TPipe& pipe, int buffers, uint32_t count) {
    pipe.InitBuffer(queue_, buffers, count * sizeof(T));
  }
  const LocalTensor<T>& take() { return taken_ = queue_.template AllocTensor<T>(); }
  void finish() { queue_.EnQue(taken_); }
  void send(const GlobalTensor<T>& to, uint32_t count) {
    taken_ = queue_.template DeQue<T>();
    DataCopyPad(to, taken_, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0));
    queue_.FreeTensor(taken_);
  }

 private:
  TQue<TPosition::VECOUT, 1> queue_;
  LocalTensor<T> taken_;
};

template <class T>
LocalTensor<T> scratch(TPipe& pipe, uint32_t count) {
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, count * sizeof(T));
  return buffer.Get<T>();
}

}  // namespace calibration
