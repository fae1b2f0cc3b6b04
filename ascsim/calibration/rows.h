// Kernels that others have timed on real chips, rebuilt from their descriptions. Each row
// here has the id of one in timings.csv.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ascsim/ascsim.h"
#include "kernel_operator.h"

namespace calibration {

using namespace AscendC;

struct Row {
  std::string id;
  int blocks;
  std::int64_t bytes;  // Of each of three buffers.
  std::function<void(GM_ADDR x, GM_ADDR y, GM_ADDR z)> kernel;
  // The kernel does one part in so many of its work, with as much less L2.
  int shrink = 1;
  ascsim::Options options{.auto_sync = true};
  // The documents name no part. These have the cores and the clock that they give.
  const char* chip = __NPU_ARCH__ == 2201 ? "910b1" : "950pr";
};

using Rows = std::vector<Row>;

/// One core's kernel repeats itself exactly, and never fills HBM, so a small part of it is enough.
constexpr int shrink_of_one_core = 64;

constexpr int all_cores = __NPU_ARCH__ == 2201 ? 48 : 64;

/// Such as add_a2_3 or add_950_3.
inline std::string id_of(const std::string& kernel, const std::string& variant) {
  return kernel + (__NPU_ARCH__ == 2201 ? "_a2_" : "_950_") + variant;
}

template <class T>
GlobalTensor<T> global(GM_ADDR data, bool uses_l2 = true) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<T*>(data));
  if (!uses_l2) tensor.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
  return tensor;
}

template <class T>
LocalTensor<T> local(uint32_t address, uint32_t count) {
  return {TPosition::VECCALC, address, count};
}

template <HardEvent event>
void hand_over(int id) {
  SetFlag<event>(id);
  WaitFlag<event>(id);
}

/// Calls `load(tile, buffer)`, `compute` and `store` for each tile, ordered by flags.
template <class Load, class Compute, class Store>
void pipeline(std::int64_t tiles, int buffers, Load load, Compute compute, Store store) {
  for (std::int64_t tile = 0; tile < tiles; ++tile) {
    const auto buffer = static_cast<int>(tile % buffers);
    if (tile >= buffers) WaitFlag<HardEvent::V_MTE2>(buffer);
    load(tile, buffer);
    hand_over<HardEvent::MTE2_V>(buffer);
    if (tile >= buffers) WaitFlag<HardEvent::MTE3_V>(buffer);
    compute(tile, buffer);
    SetFlag<HardEvent::V_MTE2>(buffer);
    hand_over<HardEvent::V_MTE3>(buffer);
    store(tile, buffer);
    SetFlag<HardEvent::MTE3_V>(buffer);
  }
  PipeBarrier<PIPE_ALL>();
}

// Long rows are shrunk by `shrink`, which is a power of two up to 8.
Rows add_rows(int shrink);
Rows copy_rows(int shrink);
Rows nd2nz_rows(int shrink);
// On 2201.
Rows bank_rows();
Rows repeated_rows();
// On 3510.
Rows gelu_rows(int shrink);
Rows rms_quant_rows(int shrink);
Rows softmax_rows();
Rows softmax_story_rows();

}  // namespace calibration
