// y = x * weight + bias, with a weight for each column. The cores take the rows in turn.

#include "kernel_operator.h"
#include "row_scale_tiling.h"

using namespace AscendC;

namespace {

template <typename T>
class RowScale {
 public:
  __aicore__ RowScale(GM_ADDR x, GM_ADDR weight, GM_ADDR y, const RowScaleTiling& tiling)
      : tiling_(tiling) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    weight_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(weight));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
    pipe_.InitBuffer(weights_, 1, tiling.tile * sizeof(T));
    pipe_.InitBuffer(inputs_, 2, tiling.tile * sizeof(T));
    pipe_.InitBuffer(results_, 2, tiling.tile * sizeof(T));
  }

  __aicore__ void run() {
    for (uint64_t first = 0; first < tiling_.columns; first += tiling_.tile) {
      const uint64_t left = tiling_.columns - first;
      const uint32_t count = left < tiling_.tile ? left : tiling_.tile;
      const LocalTensor<T> weight = load(weights_, weight_[first], count);
      for (uint64_t row = GetBlockIdx(); row < tiling_.rows; row += GetBlockNum()) {
        scale(row * tiling_.columns + first, weight, count);
      }
      weights_.FreeTensor(weight);
    }
  }

 private:
  using Inputs = TQue<TPosition::VECIN, 1>;

  __aicore__ static LocalTensor<T> load(Inputs& queue, const GlobalTensor<T>& from,
                                        uint32_t count) {
    const LocalTensor<T> tile = queue.AllocTensor<T>();
    DataCopyPad(tile, from, bytes_of(count), DataCopyPadExtParams<T>());
    queue.EnQue(tile);
    return queue.DeQue<T>();
  }

  __aicore__ void scale(uint64_t at, const LocalTensor<T>& weight, uint32_t count) {
    const LocalTensor<T> x = load(inputs_, x_[at], count);
    LocalTensor<T> y = results_.AllocTensor<T>();
    Mul(y, x, weight, count);
    PipeBarrier<PIPE_V>();
    Adds(y, y, static_cast<T>(tiling_.bias), count);
    inputs_.FreeTensor(x);
    results_.EnQue(y);
    y = results_.DeQue<T>();
    DataCopyPad(y_[at], y, bytes_of(count));
    results_.FreeTensor(y);
  }

  __aicore__ static DataCopyExtParams bytes_of(uint32_t count) {
    return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
  }

  const RowScaleTiling& tiling_;
  GlobalTensor<T> x_, weight_, y_;
  TPipe pipe_;
  Inputs weights_, inputs_;
  TQue<TPosition::VECOUT, 1> results_;
};

}  // namespace

extern "C" __global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR weight, GM_ADDR y,
                                                GM_ADDR /*workspace*/, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(RowScaleTiling);
  GET_TILING_DATA(data, tiling);  // NOLINT(misc-const-correctness)
  RowScale<DTYPE_X>(x, weight, y, data).run();
}
