// y = a * x + y in Ascend C, run on ascsim. With fusedops installed:
//
//   c++ -std=c++17 -g axpy.cpp $(pkg-config --cflags --libs ascsim-2201) -o axpy && ./axpy
//
// To see a finding, take out the PipeBarrier, or give the output DataCopyPad a whole tile.

#include <cstdio>

#include "kernel_operator.h"
#include "tikicpulib.h"

using namespace AscendC;

constexpr uint32_t tile = 2048;

extern "C" __global__ __aicore__ void axpy(GM_ADDR x, GM_ADDR y, float a, uint32_t size) {
  GlobalTensor<float> x_global;
  GlobalTensor<float> y_global;
  x_global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x), size);
  y_global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y), size);

  // With two buffers in each queue, one tile is copied while another is computed.
  TPipe pipe;
  TQue<TPosition::VECIN, 1> inputs;
  TQue<TPosition::VECOUT, 1> outputs;
  pipe.InitBuffer(inputs, 2, sizeof(float) * 2 * tile);
  pipe.InitBuffer(outputs, 2, sizeof(float) * tile);

  for (uint32_t start = GetBlockIdx() * tile; start < size; start += GetBlockNum() * tile) {
    const uint32_t count = size - start < tile ? size - start : tile;
    const DataCopyExtParams exactly{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};

    LocalTensor<float> in = inputs.AllocTensor<float>();
    DataCopyPad(in, x_global[start], exactly, {});
    DataCopyPad(in[tile], y_global[start], exactly, {});
    inputs.EnQue(in);

    in = inputs.DeQue<float>();
    LocalTensor<float> out = outputs.AllocTensor<float>();
    Muls(out, in, a, count);
    PipeBarrier<PIPE_V>();  // A 910B does not order one vector call after another.
    Add(out, out, in[tile], count);
    inputs.FreeTensor(in);
    outputs.EnQue(out);

    out = outputs.DeQue<float>();
    DataCopyPad(y_global[start], out, exactly);
    outputs.FreeTensor(out);
  }
}

int main() {
  constexpr uint32_t size = 100003;
  auto* x = static_cast<float*>(GmAlloc(size * sizeof(float)));
  auto* y = static_cast<float*>(GmAlloc(size * sizeof(float)));
  for (uint32_t i = 0; i < size; ++i) {
    x[i] = static_cast<float>(i);
    y[i] = 1;
  }

  ICPU_RUN_KF(axpy, 8, reinterpret_cast<uint8_t*>(x), reinterpret_cast<uint8_t*>(y), 2.0F, size);

  uint32_t wrong = 0;
  for (uint32_t i = 0; i < size; ++i) wrong += y[i] != 2 * x[i] + 1 ? 1 : 0;
  std::printf("axpy: %u of %u wrong\n", wrong, size);
  GmFree(x);
  GmFree(y);
  return wrong == 0 ? 0 : 1;
}
