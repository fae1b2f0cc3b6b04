// How long ascsim takes over a bfloat16 add of 2048 x 17408, with its checks and without.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "ascsim/ascsim.h"
#include "kernel_operator.h"

namespace {

using namespace AscendC;
using Values = std::vector<bfloat16_t>;

constexpr int64_t size = int64_t{2048} * 17408;
constexpr uint32_t tile = 4096;

#if __NPU_ARCH__ == 2201
void add_tile(const LocalTensor<bfloat16_t>& out, const LocalTensor<bfloat16_t>& in,
              const LocalTensor<float>& wide) {
  Cast(wide, in, RoundMode::CAST_NONE, 2 * tile);
  PipeBarrier<PIPE_V>();
  Add(wide, wide, wide[tile], tile);
  PipeBarrier<PIPE_V>();
  Cast(out, wide, RoundMode::CAST_RINT, tile);
  PipeBarrier<PIPE_V>();
}
#else
// Through float, a register at a time, which is the most work for the simulator.
__simd_vf__ void add_registers(__ubuf__ bfloat16_t* out, __ubuf__ bfloat16_t* in) {
  using namespace Reg;
  RegTensor<bfloat16_t> narrow;
  RegTensor<float> a;
  RegTensor<float> b;
  MaskReg all = CreateMask<float>();
  for (uint32_t i = 0; i < tile; i += 64) {
    LoadAlign<bfloat16_t, LoadDist::DIST_UNPACK_B16>(narrow, in + i);
    Cast<float, bfloat16_t, layoutZMrgZ>(a, narrow, all);
    LoadAlign<bfloat16_t, LoadDist::DIST_UNPACK_B16>(narrow, in + tile + i);
    Cast<float, bfloat16_t, layoutZMrgZ>(b, narrow, all);
    Add(a, a, b, all);
    Cast<bfloat16_t, float, LayoutZMrgZRndRSatNS>(narrow, a, all);
    StoreAlign<bfloat16_t, StoreDist::DIST_PACK_B32>(out + i, narrow, all);
  }
}

void add_tile(const LocalTensor<bfloat16_t>& out, const LocalTensor<bfloat16_t>& in,
              const LocalTensor<float>& /*wide*/) {
  asc_vf_call<add_registers>(out.GetPhyAddr(), in.GetPhyAddr());
}
#endif

GlobalTensor<bfloat16_t> global(bfloat16_t* data) {
  GlobalTensor<bfloat16_t> tensor;
  tensor.SetGlobalBuffer(data);
  return tensor;
}

void add(bfloat16_t* x, bfloat16_t* y, bfloat16_t* z) {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> inputs;
  TQue<TPosition::VECOUT, 1> outputs;
  TBuf<> wide;
  pipe.InitBuffer(inputs, 2, sizeof(bfloat16_t) * 2 * tile);
  pipe.InitBuffer(outputs, 2, sizeof(bfloat16_t) * tile);
  pipe.InitBuffer(wide, sizeof(float) * 2 * tile);
  for (int64_t start = GetBlockIdx() * tile; start < size; start += GetBlockNum() * tile) {
    auto in = inputs.AllocTensor<bfloat16_t>();
    DataCopy(in, global(x)[start], tile);
    DataCopy(in[tile], global(y)[start], tile);
    inputs.EnQue(in);
    in = inputs.DeQue<bfloat16_t>();
    auto out = outputs.AllocTensor<bfloat16_t>();
    add_tile(out, in, wide.Get<float>());
    inputs.FreeTensor(in);
    outputs.EnQue(out);
    out = outputs.DeQue<bfloat16_t>();
    DataCopy(global(z)[start], out, tile);
    outputs.FreeTensor(out);
  }
}

// The best of three, in seconds; negative if there was a finding or a wrong result.
double time_add(const ascsim::Chip& chip, bool checks, Values& x, Values& y) {
  double best = 1e9;
  for (int run = 0; run < 3; ++run) {
    Values z(size);
    ascsim::Options options{.checks = checks};
    for (const Values* values : {&x, &y, &z}) options.buffers.push_back({values->data(), 2 * size});
    const auto start = std::chrono::steady_clock::now();
    const auto report =
        ascsim::launch(chip.name, options, chip.vector_cores, add, x.data(), y.data(), z.data());
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    for (int64_t i = 0; i < size; ++i) {
      if (!report.findings.empty() || z[i] != x[i] + y[i]) return -1;
    }
  }
  return best;
}

}  // namespace

int main() try {
  Values x(size);
  Values y(size);
  uint32_t random = 1;
  for (int64_t i = 0; i < size; ++i) {
    random = random * 1664525 + 1013904223;
    x[i] = static_cast<int16_t>(random >> 16) / 1024.0;
    y[i] = static_cast<int16_t>(random >> 8) / 4096.0;
  }
  const ascsim::Chip& chip = ascsim::find_chip(__NPU_ARCH__ == 2201 ? "910b" : "950");
  const double on = time_add(chip, true, x, y);
  const double off = time_add(chip, false, x, y);
  if (on < 0 || off < 0) throw std::runtime_error("a finding or a wrong result");
  fmt::print("{}: {:.2f} s with the checks, {:.1f}x the time without (measured)\n", chip.name, on,
             on / off);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
